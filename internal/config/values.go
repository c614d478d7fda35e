package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"http_loader/internal/decode/timefmt"
	"http_loader/internal/secret"
)

// A Value reads the text of a key into a field.
type Value struct {
	kind  string // what the reference page calls it
	lines bool   // the text has several lines: in a classic config `\n` separates them
	many  bool   // the key may be repeated, each giving more lines
	set   func(p *Parser, key, text string) error
	field any // a pointer to what set fills

	template       bool // the text is a Go template
	sent           bool // it goes into a request's URL, headers or body
	address        bool // it is a URL, of which the scheme and host may be shown
	quotesMayCount bool // quotes around the text may be part of it, as around a jq string
}

// Parsed makes a value whose secrets are put in once, at start.
func Parsed[T any](kind string, field *T, parse func(string) (T, error)) Value {
	return Value{kind: kind, field: field, set: func(p *Parser, key, written string) error {
		text, err := resolve(p.Secrets.Text(written))
		if err != nil {
			return err
		}
		*field, err = parse(text)
		if quoted := fmt.Sprintf("%.60s", text); err != nil && quoted != text && p.Secrets.Contains(text) {
			p.Secrets.Add("start of "+key, quoted) // an error quotes this much, and a secret that is cut is not recognised
		}
		return err
	}}
}

func resolve(t secret.Text) (string, error) {
	if err := t.Check(); err != nil {
		return "", err
	}
	return t.Get()
}

// Text makes a value that is its text.
func Text(field *string) Value {
	return Parsed("text", field, func(s string) (string, error) { return s, nil })
}

// Live makes a value whose secrets are read anew on each use.
func Live(field *secret.Text) Value {
	return Value{kind: "text", field: field, set: func(p *Parser, _, text string) error {
		*field = p.Secrets.Text(text)
		_, err := resolve(*field)
		return err
	}}
}

// Credential is live for a value that is a secret however it was written.
func Credential(field *secret.Text) Value {
	return Value{kind: "secret", field: field, set: func(p *Parser, key, text string) error {
		*field = p.Secrets.Text(text)
		plain, err := resolve(*field)
		p.Secrets.Add(key, plain)
		return err
	}}
}

// Multiline marks a value as one of several lines, such as PEM.
func Multiline(v Value) Value {
	v.lines = true
	return v
}

// Repeatable marks a value whose key may stand several times, as Fluent Bit users write headers.
func Repeatable(v Value) Value {
	v.lines, v.many = true, true
	return v
}

// Sent marks a value that goes into a request, so that what a ${VAR} has put into it is hidden.
func Sent(v Value) Value {
	v.sent = true
	return v
}

// Address is Sent for the URL of a request.
func Address(v Value) Value {
	v.sent, v.address = true, true
	return v
}

// OwnTemplate is Sent for a Go template that its owner compiles.
func OwnTemplate(v Value) Value {
	v.sent, v.template = true, true
	return v
}

// List makes a value of items separated by commas or white space.
func List(field *[]string) Value {
	return Repeatable(Parsed("list", field, func(s string) ([]string, error) { return Items(s), nil }))
}

// Items splits a list.
func Items(s string) []string { return strings.Fields(strings.ReplaceAll(s, ",", " ")) }

// Choice makes a value that is one of the options.
func Choice[T ~string](field *T, options ...T) Value {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = string(option)
	}
	return Parsed("`"+strings.Join(names, "`, `")+"`", field, func(s string) (T, error) {
		if option := T(strings.ToLower(s)); slices.Contains(options, option) {
			return option, nil
		}
		return "", fmt.Errorf("%q is not one of %s", s, strings.Join(names, ", "))
	})
}

const flagKind = "on or off"

// Flag makes a value that is on or off.
func Flag(field *bool) Value { return Parsed(flagKind, field, ParseBool) }

// Duration makes a value that is a duration.
func Duration(field *time.Duration) Value { return Parsed("duration", field, ParseDuration) }

// Size makes a value that is a number of bytes.
func Size(field *int64) Value { return Parsed("size", field, ParseSize) }

// Count makes a value that is a whole number within bounds.
func Count(field *int, least, most int) Value {
	return Parsed("number", field, func(text string) (int, error) {
		n, err := ParseCount(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%.60q is not a whole number from %d to %d", text, least, most)
		}
		return n, nil
	})
}

// TimeFormat makes a value that says how times are written.
func TimeFormat(field *timefmt.Format) Value { return Parsed("time format", field, timefmt.New) }

var assignment = regexp.MustCompile(`^(\w+)\s*=\s*(.*)$`)

// Variables makes a value of NAME=value lines, whose secrets are read anew on each use.
func Variables(field *map[string]secret.Text) Value {
	return Repeatable(Value{kind: "text", field: field, set: func(p *Parser, key, text string) error {
		*field = map[string]secret.Text{}
		for i, line := range strings.Split(text, "\n") {
			line = strings.TrimSpace(line)
			if line == "" {
				continue
			}
			parts := assignment.FindStringSubmatch(line)
			if parts == nil {
				return fmt.Errorf("line %d is not of the form `NAME=value`", i+1)
			}
			var variable secret.Text
			if err := Live(&variable).set(p, key, parts[2]); err != nil {
				return err
			}
			(*field)[parts[1]] = variable
		}
		return nil
	}})
}

// ParseBool reads a truth value as Fluent Bit and Go templates write it.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither true nor false", s)
}

// ParseCount reads a whole number that is not negative.
func ParseCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%.60q is not a whole number of 0 or more", s)
	}
	return n, nil
}

var leadingDays = regexp.MustCompile(`^([0-9]{1,5})d(.*)$`)

// ParseDuration reads a Go duration that is not negative. It may start with days, as in 1d12h.
func ParseDuration(s string) (time.Duration, error) {
	days, rest := 0, s
	if m := leadingDays.FindStringSubmatch(s); m != nil {
		days, _ = strconv.Atoi(m[1]) // the pattern admits only digits
		rest = cmp.Or(m[2], "0")
	}
	d, err := time.ParseDuration(rest)
	if err != nil {
		return 0, fmt.Errorf("%.60q is not a duration such as 500ms, 30s, 5m, 1h or 7d", s)
	}
	d += time.Duration(days) * 24 * time.Hour
	if d < 0 {
		return d, ErrNegative
	}
	return d, nil
}

// ErrNegative is returned by ParseDuration for a duration below zero.
var ErrNegative = errors.New("a duration cannot be negative")

var sizePattern = regexp.MustCompile(`(?i)^([0-9]+(?:\.[0-9]+)?) ?(?:([kmgt])i?)?b?$`)

// ParseSize reads a number of bytes. K, M, G and T are powers of 1,024, with or without B or iB.
func ParseSize(s string) (int64, error) {
	if m := sizePattern.FindStringSubmatch(s); m != nil {
		n, _ := strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
		if m[2] != "" {
			n *= math.Pow(1024, float64(strings.Index("kmgt", strings.ToLower(m[2]))+1))
		}
		if n >= 1 && n < 1<<62 {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%.60q is not a size such as 512K, 64M or 1G", s)
}

// A Moment is a time, or a duration back from now.
type Moment struct {
	at   time.Time
	back time.Duration
}

// ParseMoment reads a Moment.
func ParseMoment(text string) (Moment, error) {
	if text == "now" {
		return Moment{}, nil
	}
	back, notDuration := ParseDuration(strings.TrimPrefix(text, "-"))
	at, notTime := timefmt.Format{}.Parse(text)
	switch {
	case strings.TrimLeft(text, "+-") == "0", notTime == nil && at.IsZero():
		return Moment{}, fmt.Errorf("%.60q could mean now or the very beginning; write now, or 1970-01-01T00:00:00Z", text)
	case notDuration == nil:
		return Moment{back: back}, nil
	case notTime != nil:
		return Moment{}, fmt.Errorf("%.60q is neither a time such as 2026-01-31T12:00:00Z nor a duration back such as 7d", text)
	}
	return Moment{at: at}, nil
}

// Time returns the Moment as of now.
func (m Moment) Time(now time.Time) time.Time {
	if m.at.IsZero() {
		return now.Add(-m.back)
	}
	return m.at
}
