package destinations

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// markEvents gives each event a text that can be found in any format that an output sends.
const markEvents = `.items[] | .mark = "event-\(.n)-end"`

var mark = regexp.MustCompile(`event-\d+-end`)

// A tally counts the arrivals of marked events.
type tally struct {
	mu       sync.Mutex
	seen     map[string]bool
	arrivals int
}

func (t *tally) add(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	for _, found := range mark.FindAll(data, -1) {
		t.seen[string(found)] = true
		t.arrivals++
	}
}

func (t *tally) events() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.seen)
}

func (t *tally) repeats() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.arrivals - len(t.seen)
}

// A mock stands in for a service that takes events over HTTP.
type mock struct {
	tally
	server *httptest.Server
	// failing makes it turn events away, and refusals counts the requests to which it has done so.
	failing  atomic.Bool
	refusals atomic.Int32
}

// An answer is the part of a mock that differs between services.
type answer func(m *mock, w http.ResponseWriter, r *http.Request, body []byte)

func newMock(t *testing.T, answer answer) *mock { return serve(t, httptest.NewServer, answer) }

func serve(t *testing.T, start func(http.Handler) *httptest.Server, answer answer) *mock {
	m := &mock{}
	m.server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		answer(m, w, r, body)
	}))
	t.Cleanup(m.server.Close)
	return m
}

// output returns the keys of an output that sends to the mock.
func (m *mock) output(name string, extra keys) keys {
	host, port, _ := net.SplitHostPort(m.server.Listener.Addr().String())
	return keys{"name": name, "host": host, "port": port}.With(extra)
}

func (m *mock) refuse(w http.ResponseWriter) {
	m.refusals.Add(1)
	http.Error(w, "try again later", http.StatusServiceUnavailable)
}

// whole takes a request with a status, or refuses it while the mock is failing.
func whole(status int) answer {
	return func(m *mock, w http.ResponseWriter, _ *http.Request, body []byte) {
		if m.failing.Load() {
			m.refuse(w)
			return
		}
		m.add(body)
		w.WriteHeader(status)
	}
}

// bulk is Elasticsearch's bulk API. While it is failing, it refuses every tenth item as an overloaded shard does.
func bulk(m *mock, w http.ResponseWriter, _ *http.Request, body []byte) {
	failing, refused := m.failing.Load(), false
	var items []string
	for line := range bytes.Lines(body) {
		switch {
		case !mark.Match(line): // an action
		case failing && len(items)%10 == 9:
			refused = true
			items = append(items, `{"create":{"status":429,"error":{"type":"es_rejected_execution_exception"}}}`)
		default:
			m.add(line)
			items = append(items, `{"create":{"status":201}}`)
		}
	}
	if refused {
		m.refusals.Add(1)
	}
	fmt.Fprintf(w, `{"took":1,"errors":%t,"items":[%s]}`, refused, strings.Join(items, ","))
}
