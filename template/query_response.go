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
var ErrNoResponse = errors.New("only error_path, and cursor_path, next_url_path and has_more_path with or without each_, can read $headers and $links")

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

// IsLookup reports whether the query only gives a member, a header or a link as it stands, or the first of several
// that is there. A nil query does not.
func (q *Query) IsLookup() bool { return q != nil && isLookup(q.tree) }

func isLookup(q *gojq.Query) bool {
	switch {
	case binds(q):
		return false
	case q.Op == gojq.OpPipe:
		return isLookup(q.Left) && isLookup(q.Right)
	case q.Op == gojq.OpAlt:
		return isLookup(q.Left) && (isLookup(q.Right) || isNothing(q.Right))
	case q.Term == nil:
		return false
	}
	suffixes, onInput := suffixesOf(q.Term)
	for _, suffix := range suffixes {
		if _, isKey := constantKey(suffix.Index); !isKey && !suffix.Optional {
			return false
		}
	}
	isVariable := q.Term.Type == gojq.TermTypeFunc && strings.HasPrefix(q.Term.Func.Name, "$")
	return onInput || isVariable || q.Term.Type == gojq.TermTypeQuery && isLookup(q.Term.Query)
}

// isNothing reports whether q is null, false, "" or empty.
func isNothing(q *gojq.Query) bool {
	text, isText := constantText(q)
	return isText && text == "" || isBare(q, gojq.TermTypeNull) || isBare(q, gojq.TermTypeFalse) ||
		isBare(q, gojq.TermTypeFunc) && q.Term.Func.Name == "empty"
}
