package harness

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Endless is a number of events that no test gets through. Ledger.End cuts it short.
const Endless = math.MaxInt32

// A Book says what a ledger holds.
type Book struct {
	Name     string
	Events   int // at first
	PageSize int // 50 if unset
	Padding  int // bytes in each event
}

// A Fault sees a request before the ledger does, and reports whether it has answered it.
type Fault func(w http.ResponseWriter, r *http.Request) (answered bool)

// A Ledger is an API of events numbered from 1. GET /?after=N gives the page after event N:
//
//	{"items": [{"ledger": NAME, "n": N+1, "pad": "…"}, …], "next": LAST, "more": BOOL}
type Ledger struct {
	Book
	URL string
	dir string

	mu       sync.Mutex
	total    int
	served   int
	fault    Fault
	requests []*http.Request
}

// NewLedger serves a book until the test ends.
func NewLedger(t testing.TB, book Book) *Ledger {
	if book.PageSize == 0 {
		book.PageSize = 50
	}
	l := &Ledger{Book: book, total: book.Events, dir: t.TempDir()}
	l.URL = Serve(t, l.serve)
	return l
}

// Serve runs a handler on loopback until the test ends, and returns its URL.
func Serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Input returns the keys of an input that reads the ledger, with its name as alias and tag.
func (l *Ledger) Input() Keys {
	return Keys{
		"name": "http_loader", "alias": l.Name, "tag": l.Name, "data_dir": l.dir,
		"url":           l.URL + "/?after={{default 0 .Response.Body.next}}",
		"records":       ".items",
		"pull_interval": "{{if .Response.Body.more}}50ms{{else}}500ms{{end}}",
	}
}

func (l *Ledger) serve(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	l.requests = append(l.requests, r.Clone(context.Background()))
	fault := l.fault
	l.mu.Unlock()
	if fault != nil && fault(w, r) {
		return
	}
	after, err := strconv.Atoi(r.URL.Query().Get("after"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	l.mu.Lock()
	last := max(after, min(after+l.PageSize, l.total))
	more := last < l.total
	l.served = max(l.served, last)
	l.mu.Unlock()

	page, pad := []byte(`{"items":[`), strings.Repeat("x", l.Padding)
	for n := after + 1; n <= last; n++ {
		if n > after+1 {
			page = append(page, ',')
		}
		page = fmt.Appendf(page, `{"ledger":"%s","n":%d,"pad":"%s"}`, l.Name, n, pad)
	}
	_, _ = w.Write(fmt.Appendf(page, `],"next":%d,"more":%t}`, last, more)) // the host may be gone
}

// Add appends events.
func (l *Ledger) Add(events int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += events
}

// End makes an endless ledger end two pages after the last that it has served.
func (l *Ledger) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total >= Endless {
		l.total = l.served + 2*l.PageSize
	}
}

// Total returns how many events there are.
func (l *Ledger) Total() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// Served returns the number of the newest event that was asked for.
func (l *Ledger) Served() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.served
}

// SetFault replaces the fault. Nil is none.
func (l *Ledger) SetFault(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault = fault
}

// Requests returns every request so far, without its body.
func (l *Ledger) Requests() []*http.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests)
}
