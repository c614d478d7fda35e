package template

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/itchyny/gojq"
)

// The variables in which a query sees more of a response than its body.
const (
	headersVariable = "$headers"
	linksVariable   = "$links"
)

// ErrNoResponse is the error of a query that reads $headers or $links, where there are none.
var ErrNoResponse = errors.New("only cursor_path, next_url_path, has_more_path and error_path can read $headers and $links")

// machineFor returns a machine, and the fewest variables that the query compiles with. Only those are ever built.
func machineFor(tree *gojq.Query) (m *machine, reads []string, err error) {
	for _, reads = range [][]string{nil, {headersVariable}, {linksVariable}, {headersVariable, linksVariable}} {
		m, err = newMachine(tree, reads)
		if err == nil {
			break
		}
	}
	return m, reads, err
}

// ReadsResponse reports whether the query reads $headers or $links. A nil query does not.
func (q *Query) ReadsResponse() bool { return q != nil && len(q.reads) > 0 }

// FirstOfResponse is First for a query that may read $headers and $links.
func (q *Query) FirstOfResponse(ctx context.Context, body any, header http.Header) (any, error) {
	var values []any
	for _, variable := range q.reads {
		if variable == headersVariable {
			values = append(values, Headers(header))
		} else {
			values = append(values, linksOf(header))
		}
	}
	return q.first(ctx, body, values)
}

// Headers returns the first value of each header by its name in lower case, as a JSON object.
func Headers(header http.Header) map[string]any {
	object := make(map[string]any, len(header))
	for name, values := range header {
		if len(values) > 0 {
			object[strings.ToLower(name)] = values[0]
		}
	}
	return object
}
