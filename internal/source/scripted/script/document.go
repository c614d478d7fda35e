package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// A document is valid JSON, with an index by which an object or array is passed over in one step. It is
// never changed.
type document struct {
	text []byte
	// starts and ends have an entry for each object and array, in the order of their starts.
	starts, ends []int
}

// newDocument returns nil for a text that is not JSON.
func newDocument(text []byte) *document {
	if !json.Valid(text) {
		return nil
	}
	d := &document{text: text}
	var open []int
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = d.stringEnd(i) - 1
		case '{', '[':
			open = append(open, len(d.starts))
			d.starts, d.ends = append(d.starts, i), append(d.ends, 0)
		case '}', ']':
			d.ends[open[len(open)-1]], open = i+1, open[:len(open)-1]
		}
	}
	return d
}

// A span is where one value stands in a document.
type span struct{ start, end int }

func (d *document) root() span { return d.spanAt(d.next(0)) }

func (d *document) bytes(s span) []byte { return d.text[s.start:s.end:s.end] }

// next passes over white space and separators.
func (d *document) next(i int) int {
	for d.text[i] <= ' ' || d.text[i] == ',' || d.text[i] == ':' {
		i++
	}
	return i
}

func (d *document) spanAt(i int) span {
	switch d.text[i] {
	case '"':
		return span{i, d.stringEnd(i)}
	case '{', '[':
		n, _ := slices.BinarySearch(d.starts, i)
		return span{i, d.ends[n]}
	}
	end := i
	for end < len(d.text) && d.text[end] > ' ' && d.text[end] != ',' && d.text[end] != '}' && d.text[end] != ']' {
		end++
	}
	return span{i, end}
}

func (d *document) stringEnd(i int) int {
	for {
		i += 1 + bytes.IndexByte(d.text[i+1:], '"')
		backslashes := 0
		for d.text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

// inside yields the elements of an array, or the names and values of an object in turn.
func (d *document) inside(s span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := d.next(s.start + 1); i < s.end-1; {
			value := d.spanAt(i)
			if !yield(value) {
				return
			}
			i = d.next(value.end)
		}
	}
}

// unquoted returns the content of a string. It may be part of the document's text.
func (d *document) unquoted(s span) []byte {
	content := d.text[s.start+1 : s.end-1]
	if bytes.IndexByte(content, '\\') < 0 {
		return content
	}
	var text string
	_ = json.Unmarshal(d.bytes(s), &text) // it is valid
	return []byte(text)
}

func whyNotJSON(text []byte) string { return fmt.Sprint(json.Unmarshal(text, new(json.RawMessage))) }
