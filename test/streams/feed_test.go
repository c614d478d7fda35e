// Package streams tests sources whose response stays open.
package streams

import (
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/rig"
)

func TestMain(m *testing.M) { harness.Main(m) }

const host = "api.test"

var (
	ndjson = rig.Keys{
		"url": "http://api.test/feed", "continuous": "on", "format": "ndjson", "cursor_path": ".n", "cursor_param": "after",
	}
	sse = rig.Keys{"url": "http://api.test/feed", "continuous": "on", "format": "sse"}
)

func send(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

// pause waits, and reports whether the client is still there.
func pause(req *http.Request, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-req.Context().Done():
		return false
	}
}

// open sends texts a second apart, and then stays open with heartbeats.
func open(texts ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		send(w, "")
		for _, text := range texts {
			send(w, text)
			pause(req, time.Second)
		}
		for pause(req, time.Minute) {
			send(w, "\n")
		}
	}
}

func closing(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { send(w, text) }
}

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

// inTurn gives each request to the next handler, and all further ones to the last.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var served atomic.Int64
	return func(w http.ResponseWriter, req *http.Request) {
		handlers[min(int(served.Add(1)), len(handlers))-1](w, req)
	}
}

// after returns the number of the last event that a request says it has.
func after(req *http.Request) int {
	n, _ := strconv.Atoi(req.URL.Query().Get("after") + req.Header.Get("Last-Event-ID"))
	return n
}
