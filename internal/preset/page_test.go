package preset

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/presets.md")

func TestThePageIsMadeFromTheFiles(t *testing.T) {
	const path = "../../docs/presets.md"
	head, err := os.ReadFile("testdata/head.md")
	must(t, err)
	all, err := All()
	must(t, err)
	page := string(head) + overview(all)
	for _, p := range all {
		page += section(p)
	}
	if *update {
		must(t, os.WriteFile(path, []byte(page), 0o600))
	}
	if written, err := os.ReadFile(path); string(written) != page {
		t.Errorf("docs/presets.md is out of date (%v): run go test ./internal/preset -update", err)
	}
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func table(titles ...string) string {
	return "\n" + row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

var timingKeys = []string{"pull_interval", "delay", "overlap", "sweep", "retention", "rate_limit"}

// overview shows each preset's default stream.
func overview(all []*Preset) string {
	titles := []string{"Preset", "Product"}
	for _, key := range timingKeys {
		titles = append(titles, code(key))
	}
	text := table(titles...)
	for _, p := range all {
		stream, _ := p.Stream("") // there is always a default
		cells := []string{"[" + code(p.Name) + "](#" + p.Name + ")", p.Product}
		for _, key := range timingKeys {
			cells = append(cells, cmp.Or(stream.Keys[key], "–"))
		}
		text += row(cells...)
	}
	return text
}

func section(p *Preset) string {
	text := fmt.Sprintf("\n### %s\n\n%s. It needs %s.\n", p.Name, p.Product, p.Permission)
	if p.Notes != "" {
		text += "\n" + p.Notes + "\n"
	}
	text += "\n```yaml\n" + p.Example() + "```\n" + table("Setting", "Is", "Default")
	for _, s := range p.Settings {
		text += row(code(s.Name), s.Help, code(s.Default))
	}
	if p.Choices() != "" {
		text += "\nSign in with " + p.Choices() + ".\n"
	}
	if p.Streams != nil {
		text += table("Stream", "Has", "Its own timing")
	}
	for _, s := range p.Streams {
		var own []string
		for _, key := range timingKeys {
			if s.Keys[key] != "" {
				own = append(own, code(key+": "+s.Keys[key]))
			}
		}
		text += row(code(s.Name), s.Help, strings.Join(own, ", "))
	}
	return text
}
