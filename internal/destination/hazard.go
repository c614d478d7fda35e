package destination

import (
	"fmt"
	"slices"
	"strings"
)

// A Hazard is an output that reports success for what an outage or overload then loses.
type Hazard struct {
	// Output is its Instance, and Key the one of its keys that is at fault, which may be unset.
	Output, Key string
	// Why says how it loses records.
	Why string
	// Before is the release that mends it, or the zero Version.
	Before Version
	// Fix is the lines that make it safe, if any do. Otherwise Least is those with which it loses least.
	// Neither has a line that the output has already.
	Fix, Least []Property
	// Note is what else there is to know of the advice.
	Note string
}

func (h Hazard) Error() string {
	var when string
	if h.Before != (Version{}) {
		when = "before Fluent Bit " + h.Before.String() + ", "
	}
	return fmt.Sprintf("%sthe output %s %s; %s", when, h.Output, h.Why, h.advice())
}

func (h Hazard) advice() string {
	advice := "to take it at its word, give the input `delivery: reported`"
	switch {
	case len(h.Fix) > 0:
		advice = "give it " + lines(h.Fix)
	case len(h.Least) > 0:
		advice += "; the output loses least with " + lines(h.Least)
	}
	if h.Note != "" {
		advice += " (" + h.Note + ")"
	}
	return advice
}

func lines(properties []Property) string {
	quoted := make([]string, len(properties))
	for i, p := range properties {
		quoted[i] = fmt.Sprintf("`%s: %s`", p.Key, p.Value)
	}
	return strings.Join(quoted, " and ")
}

// A risk is one way in which an output can be a Hazard.
type risk struct {
	// An output runs it in the releases from since until before, if applies is true of it and it
	// lacks a setting of fix. Whatever is unset is no condition. when is applies in words.
	since, before Version
	applies       func(Plugin) bool
	when          string

	key, why, note string
	fix, least     []setting
}

// A setting is a line to advise, and the test of whether an output can do without it.
type setting struct {
	Property
	met func(Plugin) bool
}

// hazard returns the first of the row's risks that the output runs.
func (r row) hazard(output Plugin, version Version) (Hazard, bool) {
	for _, risk := range r.risks {
		if !risk.concerns(version) || risk.applies != nil && !risk.applies(output) {
			continue
		}
		fix := unmet(risk.fix, output)
		hazard := Hazard{
			Output: output.Instance, Key: risk.key, Why: risk.why, Before: risk.before, Note: risk.note,
			Fix: fix, Least: unmet(risk.least, output),
		}
		if len(fix) > 0 {
			hazard.Key = fix[0].Key
		}
		if len(fix) > 0 || len(risk.fix) == 0 {
			return hazard, true
		}
	}
	return Hazard{}, false
}

func (r risk) concerns(version Version) bool {
	return version.mayBeFrom(r.since) && (r.before == Version{} || version.Less(r.before))
}

func unmet(settings []setting, output Plugin) (missing []Property) {
	for _, s := range settings {
		if !s.met(output) {
			missing = append(missing, s.Property)
		}
	}
	return missing
}

// is asks for a value, or one of the others that do as well. "" among them is the key left out.
func is(key, value string, others ...string) setting {
	return setting{Property{key, value}, func(p Plugin) bool {
		written := strings.ToLower(p.Get(key))
		return written == value || slices.Contains(others, written)
	}}
}

// on and off ask for one side of a switch that is off by default.
func on(key string) setting  { return is(key, "on", "true", "yes") }
func off(key string) setting { return is(key, "off", "false", "no", "") }

// has tests whether an output sets any of the keys.
func has(keys ...string) func(Plugin) bool {
	return func(p Plugin) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return p.Get(key) != "" })
	}
}
