package decode

import (
	"slices"

	"github.com/itchyny/gojq"

	"http_loader/internal/decode/format"
	"http_loader/template"
)

// An editor is the fast path for a query that changes a few members of each element. The others are
// copied as text, and built only as far as the query reads them.
type editor struct {
	text []byte // an object of the unchanged members, still open
}

// open takes the object at i, and returns what the query needs of it.
func (e *editor) open(s *scanner, i int, edit *template.Edit) (element map[string]any, end int) {
	element, e.text = make(map[string]any, len(edit.Need.Keys)), append(e.text[:0], '{')
	limit, more := i+MaxValue, false
	for i, more = s.open(i, '}'); more; i, more = s.advance(i, '}') {
		start, changed := i, false
		name, at := s.name(i)
		if need := edit.Need.Keys[string(name)]; need == nil {
			i = s.skip(at)
		} else {
			key := string(name)
			element[key], i = s.build(at, need)
			changed = slices.Contains(edit.Changed, key)
		}
		if i > limit {
			must(format.ErrValueTooLarge)
		}
		if !changed {
			e.text = append(format.Separate(e.text), s.text[start:i]...)
		}
	}
	return element, i
}

// with returns the object with the changed members of one result. It is good until the next call.
func (e *editor) with(result map[string]any, changed []string) []byte {
	text := e.text
	for _, name := range changed {
		if value, ok := result[name]; ok {
			member, err := gojq.Marshal(value)
			must(err)
			text = append(format.AppendName(text, name), member...)
		}
	}
	text = append(text, '}')
	e.text = text[:len(e.text)]
	return text
}
