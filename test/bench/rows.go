//go:build linux

package main

import (
	"fmt"
	"log"
	"maps"
	"os/exec"
	"regexp"
)

// A row is one line of the report.
type row struct {
	name      string
	baseline  string // the row that its ratios are to
	contender contender
}

var rows = []row{
	{"plugin-records", "benthos", fluentBit{keys{"records": ".items"}}},
	{"plugin-out", "benthos", fluentBit{keys{"out": "{{toJson .Response.Body.items}}"}}},
	{"command", "benthos", command{keys{"records": ".items"}}},
	{"benthos", "benthos", benthos{"root = this.items"}},
}

// choose returns the rows that match and can run here.
func choose(only *regexp.Regexp) ([]row, error) {
	var chosen []row
	for _, r := range rows {
		if !only.MatchString(r.name) {
			continue
		}
		if _, err := exec.LookPath(r.contender.program()); err != nil {
			log.Printf("skipping %s: %v", r.name, err)
			continue
		}
		chosen = append(chosen, r)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row that can run here matches %q", only)
	}
	return chosen, nil
}

// keys are the settings of one block of a config.
type keys map[string]any

// loaderInput is the input that the plugin and the command read the feed with, plus a row's own keys.
func loaderInput(t trial, own keys) keys {
	input := keys{
		"name":          "http_loader",
		"url":           t.feed.url + "{{.Index}}",
		"pull_interval": "1ns",
		"stop":          "{{not .Response.Body.next}}",
		"data_dir":      t.path("state"),
	}
	maps.Copy(input, own)
	return input
}
