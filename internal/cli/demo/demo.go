// Package demo is a small audit-log API to try configs on. It serves one stream of events through
// an endpoint for each common style of paging, and is as strict about requests as real APIs are.
package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// DefaultAddress is where the shipped examples expect the API.
const DefaultAddress = "127.0.0.1:8787"

// Options shape the stream of events.
type Options struct {
	Backlog int              // events spread evenly over the hour and a half before the start
	Every   time.Duration    // the time between further events; 0 means there are none
	Now     func() time.Time // the clock; nil means time.Now
}

type api struct {
	stream stream
	now    func() time.Time
}

// New returns the API, with its stream starting now. It keeps nothing between requests.
func New(o Options) http.Handler {
	if o.Now == nil {
		o.Now = time.Now
	}
	a := &api{now: o.Now, stream: stream{
		start:   o.Now().Truncate(time.Millisecond),
		backlog: max(o.Backlog, 0),
		every:   o.Every,
	}}
	mux := http.NewServeMux()
	for _, e := range endpoints {
		mux.Handle(e.path, only(e.method, a.list(e)))
	}
	mux.Handle(loginPath, only(http.MethodPost, a.login))
	mux.Handle(tokenPath, only(http.MethodPost, a.token))
	mux.Handle("/{$}", only(http.MethodGet, index))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such endpoint; GET / lists them")
	})
	return mux
}

// only stands in for the mux's matching of methods, whose refusals are not JSON.
func only(method string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method {
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, "this endpoint takes "+method)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
		next(w, r)
	}
}

// list is all that the styles share: check the credentials, read the parameters, write the page.
func (a *api) list(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := a.now()
		if !e.auth.admits(r, now) {
			refuse(w, http.StatusUnauthorized, "this endpoint needs "+e.auth.needs)
			return
		}
		q := &query{params: readParams(r), request: r, stream: a.stream, count: a.stream.count(now)}
		p := e.style(q)
		if err := q.check(); err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		p.write(w, a.stream)
	}
}

func index(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "A demo audit log. Every endpoint serves the same events, oldest first.\n"+
		"Times are RFC 3339; from and since are inclusive, to is exclusive.\n"+
		"limit is %d by default and %d at most. Unknown parameters are refused.\n", defaultLimit, maxLimit)
	for _, e := range endpoints {
		fmt.Fprintf(w, "\n%s %s%s\n  gives %s\n  needs %s\n", e.method, e.path, e.takes, e.gives, e.auth.needs)
	}
	fmt.Fprint(w, signInHelp)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	reply(w, status, fields{"error": reason})
}

func reply(w http.ResponseWriter, status int, body fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, "%s\n", marshal(body))
}

// marshal encodes one of this package's own values, which cannot fail.
func marshal(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}
