// Package templates_test checks, from the outside, sources that are described by templates.
package templates_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"http_loader/test/rig"
)

const (
	host = "api.test"
	api  = "http://" + host
)

// byCursor reads feed.
var byCursor = rig.Keys{
	"url": api + "/?after={{.Response.Body.next | default 0}}",
	"out": "{{toJson .Response.Body.events}}",
}

// feed is an endless log with one event a page.
var feed http.HandlerFunc = func(w http.ResponseWriter, req *http.Request) {
	after, _ := strconv.Atoi(req.FormValue("after"))
	rig.JSON(fmt.Sprintf(`{"events": [{"id": %d}], "next": %[1]d}`, after+1))(w, req)
}

func status(code int, header ...string) http.HandlerFunc {
	return rig.Reply(code, `{"error": "no"}`, header...)
}

// each runs a test for every case, each on a rig of its own.
func each[C any](t *testing.T, cases map[string]C, test func(r *rig.Rig, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { rig.Run(t, func(r *rig.Rig) { test(r, c) }) })
	}
}

// wantAfters awaits as many requests as it is given cursors, and compares them.
func wantAfters(r *rig.Rig, afters ...int) {
	r.Helper()
	var want []string
	for _, after := range afters {
		want = append(want, "/?after="+strconv.Itoa(after))
	}
	r.Equal(rig.URIs(r.Await(len(want))), want)
}

// wantEachOnce checks that what has been delivered of feed has no gap and no repeat.
func wantEachOnce(r *rig.Rig, s *rig.Source, atLeast int) {
	r.Helper()
	r.Until("more events", func() bool { return len(s.Sink.Lines()) >= atLeast })
	ids := s.Sink.Field("value.id")
	for i, id := range ids {
		if id != strconv.Itoa(i+1) {
			r.Fatalf("the events delivered are %v", ids)
		}
	}
}

// wantAbout allows for the jitter of a backoff.
func wantAbout(r *rig.Rig, got, want time.Duration) {
	r.Helper()
	if got < want*3/4 || got > want*5/4+1 {
		r.Errorf("got %s, want %s give or take a quarter", got, want)
	}
}
