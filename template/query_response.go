package template

import (
	"context"
	"errors"
	"net/http"
	"slices"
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

// ignoresInput reports whether a query is proved to start from variables and constants alone.
func ignoresInput(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case binds(q), isAssignment(q.Op):
		return false
	case q.Op == gojq.OpPipe:
		return ignoresInput(q.Left)
	case q.Term == nil:
		return ignoresInput(q.Left) && ignoresInput(q.Right)
	case slices.ContainsFunc(q.Term.SuffixList, isComputed):
		return false
	}
	switch t := q.Term; t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeString:
		return len(t.Str.Queries) == 0
	case gojq.TermTypeQuery:
		return ignoresInput(t.Query)
	}
	return isVariable(q.Term)
}

func isVariable(t *gojq.Term) bool {
	return t.Type == gojq.TermTypeFunc && strings.HasPrefix(t.Func.Name, "$")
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
	return onInput || isVariable(q.Term) || q.Term.Type == gojq.TermTypeQuery && isLookup(q.Term.Query)
}

// isNothing reports whether q is null, false, "" or empty.
func isNothing(q *gojq.Query) bool {
	text, isText := constantText(q)
	return isText && text == "" || isBare(q, gojq.TermTypeNull) || isBare(q, gojq.TermTypeFalse) ||
		isBare(q, gojq.TermTypeFunc) && q.Term.Func.Name == "empty"
}
