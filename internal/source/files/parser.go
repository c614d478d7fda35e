package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	grok "github.com/elastic/go-grok"

	"http_loader/internal/decode/format"
)

var grokPresets = map[string]string{
	"apache_common":   `^%{HTTPD_COMMONLOG}$`,
	"apache_combined": `^%{HTTPD_COMBINEDLOG}$`,
	"nginx":           `^%{HTTPD_COMBINEDLOG}(?: %{GREEDYDATA:extra})?$`,
}

var bareName = regexp.MustCompile(`^\w+$`)

// Grok returns the Parser for a preset, the name of a grok pattern, or a regular expression with
// %{PATTERN:name} or named groups in it.
func Grok(pattern string) (format.Parser, error) {
	if preset, ok := grokPresets[pattern]; ok {
		pattern = preset
	} else if bareName.MatchString(pattern) {
		pattern = "%{" + pattern + "}"
	}
	g, err := grok.NewComplete()
	if err == nil {
		err = g.Compile("(?s)"+pattern, true) // an event may have several lines
	}
	if err == nil && !g.HasCaptureGroups() {
		err = errors.New("it captures nothing")
	}
	if err != nil {
		return nil, fmt.Errorf("%.200w; give %s, or a pattern with %%{NAME:field} or (?<field>…) in it",
			err, strings.Join(slices.Sorted(maps.Keys(grokPresets)), ", "))
	}
	return func(out, event []byte, _ time.Time) []byte {
		fields, err := g.ParseTyped(event)
		if err != nil || len(fields) == 0 {
			return nil
		}
		out = append(out, '{')
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if text, ok := fields[name].(string); ok {
				out = format.AppendQuoted(format.AppendName(out, name), text)
			} else if text, err := json.Marshal(fields[name]); err == nil {
				out = append(format.AppendName(out, name), text...)
			} else {
				return nil // NaN
			}
		}
		return append(out, '}')
	}, nil
}

var syslogForms = []*regexp.Regexp{
	// RFC 5424
	regexp.MustCompile(`(?s)^<(?<pri>\d{1,3})>1 (?<time>\S+) (?<host>\S+) (?<ident>\S+) (?<pid>\S+) (?<msgid>\S+) ` +
		`(?<extradata>-|(?:\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\])+)(?: \x{feff}?|$)`),
	// RFC 3164, and as rsyslog writes files
	regexp.MustCompile(`^(?:<(?<pri>\d{1,3})>)?(?<time>[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\S+) ` +
		`(?:(?<host>\S*[^\s:]) )?(?:(?<ident>[^\s:\[]+)(?:\[(?<pid>[^\]\s]*)\])?:(?: |$))?`),
}

// Syslog returns the Parser for syslog lines, whose times are in a zone unless they name one.
func Syslog(zone *time.Location) format.Parser {
	return func(out, event []byte, written time.Time) []byte { return appendSyslog(out, event, written.In(zone)) }
}

func appendSyslog(out, event []byte, written time.Time) []byte {
	for _, form := range syslogForms {
		match := form.FindSubmatch(event)
		if match == nil {
			continue
		}
		out = append(out, '{')
		for i, name := range form.SubexpNames() {
			if value := string(match[i]); name == "time" && value != "-" {
				out = format.AppendQuoted(format.AppendName(out, name), withYear(value, written))
			} else if name != "" && value != "" && value != "-" {
				out = format.AppendQuoted(format.AppendName(out, name), value)
			}
		}
		return append(format.AppendQuoted(format.AppendName(out, "message"), event[len(match[0]):]), '}')
	}
	return nil
}

// withYear completes a time such as "Jan 31 12:00:00": it is in the zone of the time at which its file
// was written, and not after that.
func withYear(text string, written time.Time) string {
	const slack = 48 * time.Hour // for another machine's zone and clock
	t, err := time.Parse(time.Stamp, text)
	if err != nil {
		return text
	}
	for year := written.Add(slack).Year(); ; year-- {
		full := time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), written.Location())
		if full.Month() == t.Month() && full.Before(written.Add(slack)) { // February 29 needs a leap year
			return full.Format(time.RFC3339Nano)
		}
	}
}
