package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/flbconf"
)

// checkHost finds what trips Fluent Bit whatever the inputs are.
func (r *Report) checkHost(file *flbconf.Config) {
	if daemon, _ := file.Service.Find("daemon"); isOn(daemon.Value) {
		r.add(Error, daemon, "daemon on forks Fluent Bit after the plugin is loaded, which hangs it; "+
			"leave that to systemd or the container")
	}
	for _, quirk := range file.Quirks {
		switch at := (flbconf.Property{File: quirk.File, Line: quirk.Line}); quirk.Kind {
		case flbconf.LongLine:
			r.add(Warning, at, fmt.Sprintf("a classic line of %d bytes or more may be too long for other builds of Fluent Bit than 3.2 and 5.1; "+
				"move the value to a config_file or a secret, or use YAML", flbconf.LongestLine))
		case flbconf.CapitalName:
			r.add(Warning, at, "Fluent Bit 3.2 knows this key only in lower case; write name")
		}
	}
}

func isOn(value string) bool {
	on, _ := config.ParseBool(value) // anything else is off to Fluent Bit
	return on
}

func isOff(value string) bool { return value != "" && !isOn(value) }

// checkRoute follows the input's records through the filters to the outputs.
func (s *subject) checkRoute(file *flbconf.Config) {
	tag := cmp.Or(s.Get("tag"), s.Instance)
	retagged := false
	for _, filter := range matching(file.Filters, tag) {
		name, _ := filter.Find("name")
		plugin := strings.ToLower(name.Value)
		if plugin == "rewrite_tag" || plugin == "multiline" && !isOff(filter.Get("buffer")) {
			retagged = retagged || plugin == "rewrite_tag"
			s.sayAt(Warning, name, "the filter %s passes records on as another input's, where this one cannot see them dropped; "+
				"give it emitter_storage.type filesystem, and its outputs retry_limit no_limits", plugin)
		}
	}
	outputs := matching(file.Outputs, tag)
	switch {
	case s.Routed:
		outputs = file.Outputs
	case len(outputs) == 0 && len(file.Outputs) > 0 && !retagged:
		s.say(Error, "tag", "no output matches its tag, %s, so Fluent Bit would discard every record", tag)
	}
	if len(outputs) > 0 && s.source != nil {
		s.checkDelivery(file.Service, outputs)
	}
}

// matching returns the filters or outputs that take a tag.
func matching(sections []flbconf.Section, tag string) []flbconf.Section {
	return slices.DeleteFunc(slices.Clone(sections), func(s flbconf.Section) bool {
		if pattern := s.Get("match_regex"); pattern != "" {
			// A pattern that only Fluent Bit's library can read gets the benefit of the doubt.
			if matched, err := regexp.MatchString(pattern, tag); matched || err != nil {
				return false
			}
		}
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(s.Get("match")), `\*`, ".*") + "$"
		matched, _ := regexp.MatchString(pattern, tag) // one that is not UTF-8 matches nothing
		return !matched
	})
}

var (
	// neverRetry are the outputs that cannot fail for a while.
	neverRetry = []string{"null", "stdout", "counter", "flowcounter"}
	unlimited  = []string{"no_limits", "false", "off"}
)

// checkDelivery finds the ways in which records could be dropped without the input going back for them.
func (s *subject) checkDelivery(service flbconf.Section, outputs []flbconf.Section) {
	storage := strings.ToLower(s.Get("storage.type"))
	if storage == "memrb" {
		s.say(Warning, "storage.type", "storage.type memrb drops the oldest records when it is full; use memory or filesystem")
	}
	if s.source.Delivery != config.Accepted {
		if metrics, _ := service.Find("storage.metrics"); isOff(metrics.Value) {
			s.sayAt(Warning, metrics, "without storage.metrics it cannot see when records have left, and saves its position after a fixed delay")
		}
		return
	}
	if storage != "filesystem" || service.Get("storage.path") == "" {
		s.say(Warning, "delivery", "under delivery accepted, a crash loses the records that Fluent Bit holds in memory; "+
			"set storage.type filesystem here and storage.path in the service, or use delivery delivered")
	}
	for _, output := range outputs {
		plugin := strings.ToLower(output.Get("name"))
		name := cmp.Or(output.Get("alias"), plugin)
		limit, _ := output.Find("retry_limit")
		if !slices.Contains(neverRetry, plugin) && !slices.Contains(unlimited, strings.ToLower(limit.Value)) {
			s.sayAt(Warning, limit, "the output %s drops records at its retry_limit, %s, and delivery accepted does not go back for them; "+
				"set retry_limit no_limits", name, cmp.Or(limit.Value, "1 by default"))
		}
		if size, limited := output.Find("storage.total_limit_size"); limited {
			s.sayAt(Warning, size, "the output %s drops its oldest records at storage.total_limit_size, "+
				"and delivery accepted does not go back for them", name)
		}
	}
}
