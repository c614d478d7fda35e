package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// params are the parameters of a request. Reading one never fails: the first fault is kept for
// check, so that a paging style needs no error handling of its own.
type params struct {
	values url.Values
	known  []string
	err    error
}

// readParams takes the query of a GET, or the JSON body of a POST with dots between nested names.
func readParams(r *http.Request) *params {
	p := &params{values: url.Values{}}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a bad one is not JSON either
	switch {
	case r.Method == http.MethodGet:
		p.values, p.err = url.ParseQuery(r.URL.RawQuery)
	case r.URL.RawQuery != "":
		p.failf("the parameters belong in the body, not in the URL")
	case mediaType != "application/json":
		p.failf("the Content-Type must be application/json")
	default:
		var body map[string]any
		data, err := io.ReadAll(r.Body)
		if errors.Join(err, json.Unmarshal(data, &body)) != nil {
			p.failf("the body must be one small JSON object")
		}
		p.flatten("", body)
	}
	return p
}

func (p *params) flatten(prefix string, object map[string]any) {
	for name, value := range object {
		switch value := value.(type) {
		case map[string]any:
			p.flatten(prefix+name+".", value)
		case string:
			p.values.Add(prefix+name, value)
		default:
			p.values.Add(prefix+name, string(marshal(value)))
		}
	}
}

func (p *params) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// check returns the first fault, counting as one any parameter that nothing asked for.
func (p *params) check() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !slices.Contains(p.known, name) {
			p.failf("unknown parameter %q", name)
		}
	}
	return p.err
}

func (p *params) require(names ...string) {
	for _, name := range names {
		if !p.values.Has(name) {
			p.failf("%s is required", name)
		}
	}
}

func (p *params) text(name string) (value string, given bool) {
	p.known = append(p.known, name)
	if len(p.values[name]) > 1 {
		p.failf("%s is given more than once", name)
	}
	return p.values.Get(name), p.values.Has(name)
}

func (p *params) number(name string, fallback, least, most int) int {
	text, given := p.text(name)
	if !given {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		p.failf("%s must be a whole number from %d to %d, not %q", name, least, most, text)
		return fallback
	}
	return n
}

func (p *params) time(name string) (t time.Time, given bool) {
	text, given := p.text(name)
	t, err := time.Parse(time.RFC3339, text)
	if given && err != nil {
		p.failf("%s must be an RFC 3339 time, not %q", name, text)
	}
	return t, given
}
