//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// benthos is Benthos with the http_client input and the drop output. The mutation makes an array
// of events from a page.
type benthos struct{ mutation string }

// run spares Benthos what work it can. It is told the number of pages, so its input parses
// nothing and the pipeline takes pages on every core; a mutation, unlike a mapping, copies nothing;
// and the events stay in batches and are never encoded again.
func (b benthos) run(t *trial) sample {
	config := keys{
		"http":    keys{"enabled": false},
		"logger":  keys{"format": "json"},
		"metrics": keys{"logger": keys{}},
		"input": keys{"read_until": keys{
			"check": fmt.Sprintf("counter() >= %d", t.feed.pages()),
			"input": keys{"http_client": keys{
				"url":               t.feed.url + "/feed?page=${! counter() - 1 }",
				"timeout":           "1m",
				"auto_replay_nacks": false,
			}},
		}},
		"pipeline": keys{"threads": -1, "processors": []keys{
			{"mutation": b.mutation},
			{"unarchive": keys{"format": "json_array"}},
		}},
		"output": keys{"drop": keys{}},
	}
	t.start(config, "benthos", "run", t.configPath())
	log := t.openAtEnd(t.logPath())
	info, err := log.Stat()
	t.must(err)
	records, err := outputSent(log)
	t.must(err)
	return t.sample(records, info.ModTime()) // its last line marks the end of its work
}

// outputSent finds the count among the metrics that Benthos logs as soon as its pipeline is empty.
func outputSent(log *os.File) (int, error) {
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var metric struct {
			Name  string
			Value int `json:",string"`
		}
		if json.Unmarshal(lines.Bytes(), &metric) == nil && metric.Name == "output_sent" {
			return metric.Value, nil
		}
	}
	return 0, errors.Join(errors.New("output_sent is not in the log"), lines.Err())
}
