package validate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"http_loader/internal/cli/flbconf"
	"http_loader/internal/cli/inputs"
	"http_loader/internal/config"
	"http_loader/internal/secret"
	"http_loader/internal/source/kinds"
)

// The parser stops at its first fault. To find the rest, each is reported and then mended, mostly by
// dropping its key, until the input parses. A fault that only follows from a mending is not reported.

const standInURL = "https://stand-in.invalid"

// A mender holds an input's keys as far as they are mended.
type mender struct {
	*subject
	keys inputs.Input
	// mended are the keys that are no longer as they were written.
	mended  map[string]bool
	missing []string // the secrets that have been reported, and have a stand-in
	inlined bool
}

func (s *subject) checkKeys(ctx context.Context) {
	m := &mender{subject: s, keys: s.Input, mended: map[string]bool{}}
	m.keys.Properties = slices.Clone(s.Properties)
	m.keys.CanLack = func(name string) bool { return slices.Contains(m.missing, name) }
	for _, p := range s.Properties {
		m.mended[p.Key] = m.mended[p.Key] || lacksSecret(p)
	}
	for {
		c, err := m.keys.Check(ctx)
		if err == nil {
			s.source, s.altered = c, m.keys.Get("url") == standInURL || m.mended["body"] || m.mended["preset"]
			return
		}
		fault, ok := errors.AsType[*config.Error](err)
		if !ok {
			s.say(Error, "", "%v", err)
			return
		}
		if !m.inline() && !m.mend(fault) {
			return
		}
	}
}

// inline makes the keys of a config_file the input's own, so that they have lines and can be dropped.
func (m *mender) inline() (changed bool) {
	if !m.inlined {
		m.inlined = true
		m.keys, changed = withKeysOfFile(m.keys)
	}
	return changed
}

// withKeysOfFile leaves an input as it is if it has no config_file that can be read.
func withKeysOfFile(in inputs.Input) (_ inputs.Input, changed bool) {
	path := strings.Trim(in.Get("config_file"), `"'`)
	more, err := config.ReadFile(path)
	if err != nil {
		return in, false // the parser says what is wrong with it
	}
	all := slices.DeleteFunc(slices.Clone(in.Properties), is("config_file"))
	for _, p := range more {
		if in.Get(p.Key) == "" {
			all = append(all, flbconf.Property{Key: p.Key, Value: p.Value, Position: flbconf.Position{File: path, Line: p.Line}})
		}
	}
	in.Properties = all
	return in, true
}

func is(key string) func(flbconf.Property) bool {
	return func(p flbconf.Property) bool { return p.Key == key || key == "header" && p.Key == "headers" }
}

// mend reports a fault and takes it away. It returns false if no further fault can be found.
func (m *mender) mend(fault *config.Error) bool {
	var related []string
	relation, isRelation := errors.AsType[*config.Relation](fault)
	if isRelation {
		related = relation.Others
	}
	i := slices.IndexFunc(m.keys.Properties, is(fault.Key))
	if i >= 0 && errors.Is(fault.Err, config.ErrTwice) {
		i += 1 + slices.IndexFunc(m.keys.Properties[i+1:], is(fault.Key))
		m.sayAt(Error, m.keys.Properties[i], "%v", fault)
		m.keys.Properties = slices.Delete(m.keys.Properties, i, i+1)
		return true
	}
	missing, isMissing := errors.AsType[*secret.MissingError](fault)
	if isMissing || !m.followsFromMending(fault.Key, relation) {
		m.sayAt(Error, m.placeOf(append([]string{fault.Key}, related...)), "%v", fault)
	}
	first := !m.mended[fault.Key]
	m.mended[fault.Key] = true
	switch key, misspelt := errors.AsType[config.Misspelt](fault.Err); {
	case isMissing:
		m.missing = append(m.missing, missing.Name)
	case i >= 0 && misspelt && !slices.Contains(config.KeyNames(kinds.Blank()), fault.Key) && m.keys.Get(key.Likely) == "":
		m.keys.Properties[i].Key, m.mended[key.Likely] = key.Likely, true
	case fault.Key == "url" && m.keys.Get("url") != standInURL:
		m.drop("url")
		m.give("url", standInURL)
	case i < 0 && first && isRelation && relation.Setting:
		m.give(fault.Key, standInURL) // which passes for any setting
	case i >= 0:
		m.drop(fault.Key)
	default: // it is missing, so what needs it has to go
		return slices.ContainsFunc(related, m.drop)
	}
	return true
}

func (m *mender) give(key, value string) {
	m.keys.Properties = append(m.keys.Properties, flbconf.Property{Key: key, Value: value, Position: m.Position})
}

func (m *mender) drop(key string) (dropped bool) {
	before := len(m.keys.Properties)
	m.keys.Properties, m.mended[key] = slices.DeleteFunc(m.keys.Properties, is(key)), true
	return len(m.keys.Properties) < before
}

// followsFromMending reports whether a key, or one that it has a relation with, has been mended.
func (m *mender) followsFromMending(key string, relation *config.Relation) bool {
	keys := []string{key}
	if relation != nil {
		keys = append(keys, relation.Others...)
		keys = append(keys, "preset", "path", "script", "config_file") // each brings or replaces other keys
		table := config.Table(kinds.Blank())
		if own, _ := config.Nearest(table, key); own.SignIn != "" { // the keys of one way may stand in for each other
			keys = append(keys, config.Names(slices.DeleteFunc(table, func(k config.Key) bool { return k.SignIn != own.SignIn }))...)
		}
		if relation.OrTemplate {
			keys = append(keys, "url", "method", "header", "body", "since_param")
		}
	}
	return slices.ContainsFunc(keys, func(key string) bool { return m.mended[key] || m.mended[key+"_file"] })
}

// placeOf returns the first of the keys that is given, or else the input's start.
func (m *mender) placeOf(keys []string) flbconf.Property {
	for _, key := range keys {
		if i := slices.IndexFunc(m.keys.Properties, is(key)); i >= 0 {
			return m.keys.Properties[i]
		}
	}
	return flbconf.Property{Position: m.Position}
}

func lacksSecret(p flbconf.Property) bool {
	return len(p.Unset) > 0 && (secret.Sensitive(p.Key) || slices.ContainsFunc(p.Unset, secret.Sensitive))
}

func (s *subject) checkVariables() {
	for _, p := range s.Properties {
		if p.Mangled {
			s.sayAt(Error, p, `key %s: Fluent Bit garbles a ${VAR} that comes after a } in the same value; `+
				`write {{secrets.VAR}} or {{env "VAR"}}`, p.Key)
		}
		severity := Warning
		if lacksSecret(p) {
			severity = Error
		}
		for _, name := range p.Unset {
			s.sayAt(severity, p, "key %s: the variable %s is not set, so it stands for nothing", p.Key, name)
		}
	}
}
