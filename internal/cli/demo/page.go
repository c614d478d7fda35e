package demo

import (
	"bufio"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// A span is the events numbered from first up to, but not including, end.
type span struct{ first, end int }

// between makes a span, which is empty at first when end lies before it.
func between(first, end int) span { return span{first, max(first, end)} }

func (s span) size() int { return s.end - s.first }

func (s span) skip(n int) span { return between(s.first+n, s.end) }

func (s span) take(n int) span { return span{s.first, min(s.first+n, s.end)} }

type fields map[string]any

// A page is an endpoint's answer.
type page struct {
	events span
	under  string // the field that holds the events; without one the body is a bare array
	beside fields // the other fields
	link   string // the next URL, for the Link header
}

// write sends the events as it makes them, as a page may be the whole log.
func (p page) write(w http.ResponseWriter, s stream) {
	w.Header().Set("Content-Type", "application/json")
	if p.link != "" {
		w.Header().Set("Link", "<"+p.link+`>; rel="next"`)
	}
	opening, closing := "[", "]"
	if p.under != "" {
		opening = fmt.Sprintf("{%q:[", p.under)
		for _, name := range slices.Sorted(maps.Keys(p.beside)) {
			closing += fmt.Sprintf(",%q:%s", name, marshal(p.beside[name]))
		}
		closing += "}"
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, opening)
	separator := ""
	for n := p.events.first; n < p.events.end; n++ {
		if _, err := fmt.Fprintf(out, "%s%s", separator, marshal(s.event(n))); err != nil {
			return // the client has gone
		}
		separator = ","
	}
	fmt.Fprintln(out, closing)
	out.Flush()
}
