package config

import (
	"errors"
	"fmt"
	"regexp"

	"http_loader/template"
)

// tmpl makes a value that is a Go template. One with no action is checked at once by constant.
func tmpl(field **template.Template, kind template.Kind, constant func(string) error) value {
	return value{kind: "template", set: func(p *parser, key, text string) error {
		t, err := template.Compile(key, text, template.Options{
			Kind:   kind,
			Secret: p.secrets.Lookup,
			Log:    func(message string) { p.log.Info(message) },
		})
		if err != nil {
			return err
		}
		for _, name := range t.Secrets() {
			if _, err := p.secrets.Lookup(name); err != nil {
				return err
			}
		}
		*field = t
		if text, ok := t.Constant(); ok && constant != nil {
			return constant(text)
		}
		return nil
	}}
}

func check[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func positiveDuration(text string) error {
	d, err := ParseDuration(text)
	if err == nil && d == 0 {
		return errors.New("it must be longer than 0s")
	}
	return err
}

// barePath matches a path as other tools write it.
var barePath = regexp.MustCompile(`^[\w.@$-]+$`)

// query makes a value that is a jq expression.
func query(field **template.Query) value {
	v := parsed("jq", field, func(text string) (*template.Query, error) {
		q, err := template.CompileQuery(text)
		if err != nil && barePath.MatchString(text) {
			err = fmt.Errorf(`%w; write a path as .meta.next or ."next-page", and a word in double quotes`, err)
		}
		return q, err
	})
	v.quotesMayCount = true
	return v
}
