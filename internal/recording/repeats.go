package recording

import (
	"cmp"
	"net/http"
	"net/url"
)

// repeats follows the requests that were made again, as their answer was not ready or was in doubt.
type repeats struct {
	// accepted has the requests that got a 202, by the URL at which their answer was to be.
	accepted map[string]entry
	// partial is the last entry that gave records and was asked for again.
	partial *entry
}

// settle gives an answer that was fetched from a Location the request that it answers. It reports false for
// an entry that added nothing to a partial one, which a replay has taken for the page.
func (r *repeats) settle(e *entry) (needed bool) {
	asked := e.URL
	if first, found := r.accepted[asked]; found {
		delete(r.accepted, asked)
		e.Method, e.URL, e.RequestBody = first.Method, first.URL, first.RequestBody
	}
	if e.Status == http.StatusAccepted && (e.AskedAgain || e.Failed) {
		r.accepted[cmp.Or(e.location(), asked)] = *e
	}
	needed = r.partial == nil || e.Records > 0 || e.URL != r.partial.URL || e.RequestBody != r.partial.RequestBody
	switch {
	case e.AskedAgain && e.Records > 0:
		r.partial = new(*e)
	case e.Moved:
		r.partial = nil
	}
	return needed
}

// location returns the URL that a 202 names, or "".
func (e *entry) location() string {
	answered, err := url.Parse(e.Endpoint)
	if err != nil || e.Header.Get("Location") == "" {
		return ""
	}
	target, err := answered.Parse(e.Header.Get("Location"))
	if err != nil {
		return ""
	}
	return target.String()
}
