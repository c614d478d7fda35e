package secret

import (
	"errors"
	"log/slog"
	"regexp"

	"http_loader/template"
)

const referencePrefix = "secrets."

var (
	reference = regexp.MustCompile(template.SecretPattern)
	// slip matches what was meant as a reference, and would be sent as it is written.
	slip = regexp.MustCompile(`(?i)\{\{[-\s.$]*secrets?\b`)
)

// Text is a config value that may hold {{secrets.NAME}}. Get reads those anew on every call, so a
// secret rotated on disk is picked up. Printing a Text shows nothing of it. The zero Text is unset.
type Text struct {
	raw string
	set *Set
}

// Text returns raw as a Text.
func (s *Set) Text(raw string) Text {
	return Text{raw: raw, set: s}
}

// Check refuses a misspelt reference.
func (t Text) Check() error {
	if slip.MatchString(reference.ReplaceAllString(t.raw, "")) {
		return errors.New("it has a misspelt reference to a secret; write {{secrets.NAME}}")
	}
	return nil
}

// IsSet reports whether the value was given.
func (t Text) IsSet() bool { return t.raw != "" }

// Get returns the value with its secrets put in.
func (t Text) Get() (string, error) {
	return t.GetEscaped(func(_, value string) string { return value })
}

// GetEscaped is Get for a value with a syntax of its own: escape is given the text so far and a
// secret, and returns what to put in.
func (t Text) GetEscaped(escape func(before, value string) string) (string, error) {
	var out string
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(t.raw, -1) {
		value, err := t.set.Lookup(t.raw[at[2]:at[3]])
		if err != nil {
			return "", err
		}
		out += t.raw[end:at[0]]
		out += escape(out, value)
		end = at[1]
	}
	return out + t.raw[end:], nil
}

// String implements fmt.Stringer.
func (Text) String() string { return Hidden }

// GoString implements fmt.GoStringer.
func (Text) GoString() string { return Hidden }

// LogValue implements slog.LogValuer.
func (Text) LogValue() slog.Value { return slog.StringValue(Hidden) }
