package realapis

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"http_loader/test/harness"
)

// shownExchanges is how many a failed test shows, from the first on.
const shownExchanges = 40

// A relay stands before a server. Each request waits there for the test to let it pass.
type relay struct {
	url     string
	proxy   *httputil.ReverseProxy
	gate    chan bool // tells a request that waits whether it may pass
	waiting sync.WaitGroup

	mu        sync.Mutex
	exchanges []string
}

func newRelay(t *testing.T, server string) *relay {
	target, err := url.Parse(server)
	must(t, err)
	r := &relay{proxy: httputil.NewSingleHostReverseProxy(target), gate: make(chan bool)}
	r.proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	r.proxy.ModifyResponse = func(response *http.Response) error {
		for i, link := range response.Header["Link"] {
			response.Header["Link"][i] = strings.ReplaceAll(link, server, r.url)
		}
		return nil
	}
	r.url = harness.Serve(t, r.serve)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the first of %d requests:\n%s", r.requests(), r.transcript())
		}
	})
	return r
}

func (r *relay) serve(w http.ResponseWriter, request *http.Request) {
	// The end of a connection is noticed only once the body is read.
	body, err := io.ReadAll(request.Body)
	if err != nil || !r.wait(request) {
		panic(http.ErrAbortHandler)
	}
	r.mu.Lock()
	r.exchanges = append(r.exchanges, fmt.Sprintf("%s %s %s", request.Method, request.URL, body))
	r.mu.Unlock()
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.proxy.ServeHTTP(w, request)
}

// wait reports whether the request may pass, which is not so if its sender has gone.
func (r *relay) wait(request *http.Request) bool {
	r.waiting.Add(1)
	defer r.waiting.Done()
	for {
		select {
		case pass := <-r.gate:
			if pass {
				return true
			}
		case <-request.Context().Done():
			return false
		}
	}
}

// pass lets so many requests through, and returns when the next one waits. The server can then be changed
// between two requests.
func (r *relay) pass(p *harness.Process, requests int) {
	for n := range requests + 1 {
		p.Await("a request", func() bool {
			select {
			case r.gate <- n < requests:
				return true
			default:
				return false
			}
		})
	}
}

// requests counts those that have passed.
func (r *relay) requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.exchanges)
}

func (r *relay) transcript() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.exchanges[:min(len(r.exchanges), shownExchanges)], "\n")
}
