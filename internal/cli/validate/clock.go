package validate

import (
	"regexp"
	"strings"
)

// roundedClock matches a template that cuts the present down to a whole hour or day.
var roundedClock = regexp.MustCompile(`(?s)\{\{[^}]*\bnow\b.*\.Truncate\b`)

// presetsByClock are the presets for the APIs that Calyptia's manual asks in that way, by a part of their URLs.
var presetsByClock = [][2]string{{"conferdeploy", "carbon-black"}, {"sentinelone", "sentinelone"}, {"dynatrace", "dynatrace"}}

// checkClock finds a request that takes its range from the clock, and not from what has been read.
func (s *subject) checkClock() {
	if s.source == nil || s.source.Windowed {
		return
	}
	keys, _ := withKeysOfFile(s.Input)
	remedy := "a preset, or .Window.Start and .Window.End"
	for _, known := range presetsByClock {
		if strings.Contains(strings.ToLower(keys.Get("url")), known[0]) {
			remedy = "preset " + known[1]
		}
	}
	for _, p := range keys.Properties {
		if (p.Key == "url" || p.Key == "body" || is("header")(p)) && roundedClock.MatchString(p.Value) {
			s.sayAt(Warning, p, "key %s: it takes a time range from the clock, so after a long stop or an outage of the API "+
				"it may skip events or stay behind; use %s", p.Key, remedy)
		}
	}
}
