// Package config turns the keys of one input into checked settings. It has the keys that every input has, and
// presets. All others are brought by the packages that use them, as a Schema. One table of keys drives the
// parsing and the reference page.
package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"http_loader/internal/secret"
)

// A Key is one row of the table.
type Key struct {
	Name    string
	Value   Value  // how the text is read, and the field it goes to
	Default string // the text used when the key is not given
	Help    string // Markdown, for the reference page
}

// A Group is a section of the table and of the reference page.
type Group struct {
	Title string
	Keys  []Key
}

// Names returns the names of keys.
func Names(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// An Error is a fault in the value of one key.
type Error struct {
	Key string
	Err error
}

// Errorf returns an *Error.
func Errorf(key, format string, args ...any) error { return &Error{key, fmt.Errorf(format, args...)} }

func (e *Error) Error() string { return "key " + e.Key + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Masked implements secret.Maskable.
func (e *Error) Masked(secrets *secret.Set) error { return &Error{e.Key, secrets.MaskError(e.Err)} }

// A Rule says that keys make no sense unless something is so. Passing over them would leave the user believing
// in paging or windows that are not there.
type Rule struct {
	keys   []string
	holds  bool
	reason string
}

// Unless returns the rule that refuses keys for a reason, unless a condition holds.
func Unless(holds bool, reason string, keys ...string) Rule { return Rule{keys, holds, reason} }

// Check returns the first of the given keys that a rule refuses.
func (p *Parser) Check(rules ...Rule) (err error) {
	for _, rule := range rules {
		for _, name := range rule.keys {
			if rule.holds || !p.Has(name) {
				continue
			}
			p.refused = append(p.refused, name)
			if err == nil {
				err = &Error{name, errors.New(rule.reason)}
			}
		}
	}
	return err
}

// Has reports whether a key was given, by the user or a preset.
func (p *Parser) Has(name string) bool { return p.given.has(name) }

// IsOff reports whether a key is a switch that is turned off, and so asks for nothing.
func (p *Parser) IsOff(name string) bool {
	row, _ := find(p.rows, name)
	on, err := ParseBool(p.given[name].text(row.Value))
	return row.Value.kind == flagKind && err == nil && !on
}

// Given returns the names of those keys, in order.
func (p *Parser) Given() []string { return slices.Sorted(maps.Keys(p.given)) }

// FallBack reads another default than the table's, if the key was not given.
func (p *Parser) FallBack(name, text string) error {
	if p.Has(name) {
		return nil
	}
	row, _ := find(p.rows, name)
	row.Default = text
	return p.read(row)
}
