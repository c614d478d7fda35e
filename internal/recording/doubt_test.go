package recording_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
)

// twoAPage gives four pages of two events. The first request for the third gets odd for an answer.
func twoAPage(odd http.HandlerFunc) http.HandlerFunc {
	var asked atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		n := number(r, "after")
		if n == 4 && asked.Add(1) == 1 {
			odd(w, r)
			return
		}
		next := "null"
		if n < 6 {
			next = strconv.Itoa(n + 2)
		}
		fmt.Fprintf(w, `{"events": [{"id":%d}, {"id":%d}], "next": %s}`, n+1, n+2, next)
	}
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestAnswersInDoubtReplayAsTheyWereTaken(t *testing.T) {
	script := filepath.Join(t.TempDir(), "hooks.js")
	must(t, os.WriteFile(script, []byte(`function getNextPage(ctx, q, r) { return r.body.next && {url: "/?after=" + r.body.next} }`), 0o600))
	const byID, byTemplate = "records .events\nid_path .id\n", "url $API/?after={{.Response.Body.next | default 0}}\nstop {{not .Response.Body.next}}\n"
	for kind, keys := range map[string]string{
		"declared": byID + "url $API\npagination cursor\ncursor_path .next\ncursor_param after",
		"records":  byID + byTemplate,
		"out":      byTemplate + `out [{{range $i, $e := .Response.Body.events}}{{if $i}},{{end}}"{{$e.id}} {{$.Index}} {{$.Request.URL.RequestURI}}"{{end}}]`,
		"script":   byID + "url $API\nscript " + script,
	} {
		for name, odd := range map[string]http.HandlerFunc{
			"not ready":   answer(202, `{"status": "running"}`),
			"elsewhere":   answer(202, "", "Location", "/result?after=4"),
			"null events": answer(200, `{"ok": false, "message": "timeout", "events": null}`),
			"a complaint": answer(200, `{"events": [{"id":5}, null], "errors": ["timeout"], "next": 6}`),
			"a part":      answer(200, `{"events": [{"id":5}], "partial": true, "next": 6}`),
			"a new flag":  answer(200, `{"events": [{"id":5}, {"id":6}], "cached": true, "next": 6}`),
			"a shared id": answer(200, `{"events": [{"id":4, "other": 1}, {"id":6}], "next": 6}`),
		} {
			if kind == "out" && name == "a part" { // without ids, it is not asked for again
				continue
			}
			t.Run(kind+", "+name, func(t *testing.T) {
				t.Parallel()
				s := newFixture(t, twoAPage(odd), keys)
				s.wantReplay(s.poll(true), 8)
			})
		}
	}
}

func TestTheCheckOfALastPageIsNotReplayed(t *testing.T) {
	s := newFixture(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit := number(r, "limit")
		for id := range limit {
			fmt.Fprintf(w, "%c{\"id\":%d}", ",["[max(0, 1-id)], id)
		}
		fmt.Fprint(w, "]")
	}), "url $API\nrecords .\npagination link\nlimit 12\nlimit_param limit")
	s.wantReplay(s.poll(true), 12)
}

func TestAPartialSearchGivesItsEventsOnce(t *testing.T) {
	var calls atomic.Int32
	s := newFixture(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"_shards": {"failed": %d}, "hits": [{"id":1}, {"id":2}]}`, max(0, 4-calls.Add(1)))
	}), "url $API\npagination none\nid_path .id\nrecords .hits")
	s.wantReplay(s.poll(true)+s.poll(true), 2)
}

func TestAPageThatFailedByAKeyGivesItsEventsOnceThatIsMended(t *testing.T) {
	s := newFixture(t, answer(200, `{"events": [{"id":1}, {"id":2}]}`), "url $API\npagination none\nid_path .id\nrecords .event")
	s.poll(true)
	s.keys += "s"
	s.wantReplay(`{"id":1}`+"\n"+`{"id":2}`+"\n", 2)
}
