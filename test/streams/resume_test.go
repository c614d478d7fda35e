package streams

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestHowAStreamIsResumed(t *testing.T) {
	const line, event = "{\"n\":9007199254740993}\n", "id: a&b\ndata: {\"n\":5}\n\n"
	for name, c := range map[string]struct {
		keys          rig.Keys
		body, uri, id string
	}{
		"a parameter":         {ndjson.With(rig.Keys{"url": "http://api.test/feed?after=now", "pagination": "cursor"}), line, "/feed?after=9007199254740993", ""},
		"a template":          {ndjson.With(rig.Keys{"cursor_param": "", "url": "http://api.test/from/{{.Cursor | default 0}}"}), line, "/from/9007199254740993", ""},
		"the last id":         {sse, event + "data: {}\n\n", "/feed", "a&b"},
		"an id without data":  {sse, event + "id: 6\n\n", "/feed", "6"},
		"an id that is reset": {sse, event + "id\ndata: {}\n\n", "/feed", ""},
		"a half-sent id":      {sse, event + "id: 6\ndata: {}\n", "/feed", "a&b"},
		"an id as parameter":  {sse.With(rig.Keys{"cursor_param": "since"}), event, "/feed?since=a%26b", "a&b"},
		"a cursor as id":      {sse.With(rig.Keys{"cursor_path": ".n"}), event, "/feed", "5"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, inTurn(closing(c.body), open()))
				s := r.Start(c.keys)
				r.Sleep(time.Minute)
				s.Restart()
				for _, request := range r.Await(3)[1:] {
					r.Equal([]string{request.URI, request.Header.Get("Last-Event-ID")}, []string{c.uri, c.id})
				}
			})
		})
	}
}

func TestAnEditedRequestStartsAnew(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, open("{\"n\":1}\n"))
		s := r.Start(ndjson.With(rig.Keys{"alias": "feed"}))
		s.Keys["url"] = "http://api.test/other"
		s.Restart()
		r.Equal(rig.URIs(r.Requests()), []string{"/feed", "/other"})
		r.WantLog("has been edited")
	})
}

func TestAStreamThatCannotBeResumedSaysSo(t *testing.T) {
	for body, keys := range map[string]rig.Keys{
		"":              ndjson.With(rig.Keys{"cursor_path": "", "cursor_param": ""}),
		"{\"m\":1}\n":   ndjson,
		"data: one\n\n": sse,
	} {
		rig.Run(t, func(r *rig.Rig) {
			r.Serve(host, open(body))
			r.Start(keys)
			r.Sleep(time.Second)
			r.WantLog("WARN", "cannot be resumed", "is lost")
		})
	}
}

func TestSilenceReconnects(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			for range 3 {
				send(w, ":\n")
				pause(req, 15*time.Second)
			}
			<-req.Context().Done()
		})
		s := r.Start(sse.With(rig.Keys{"idle_timeout": "20s"}))
		r.Equal(rig.Gaps(r.Await(2)), []time.Duration{51 * time.Second})
		r.Equal(s.Poller.Status().ConsecutiveFailures, 0)
	})
}

func TestTheServerNamesThePause(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, inTurn(closing("retry: 7000\ndata: a\n\n"), closing("retry: soon\ndata: b\n\n")))
		r.Start(sse)
		r.Equal(rig.Gaps(r.Await(3)), []time.Duration{7 * time.Second, 7 * time.Second})
	})
}

func TestAServerThatClosesAtOnceIsNotHammered(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		fails   bool
	}{
		"nothing":   {closing(""), true},
		"204":       {status(http.StatusNoContent, ""), true},
		"a comment": {closing("retry: 0\n: bye\n\n"), false},
		"a repeat":  {closing("id: 1\ndata: {\"n\":1}\n\n"), false},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, c.handler)
				s := r.Start(sse.With(rig.Keys{"id_path": ".n"}))
				r.Sleep(10 * time.Minute)
				r.Equal([]bool{len(r.Requests()) < 30, s.Poller.Status().ConsecutiveFailures > 0}, []bool{true, c.fails})
			})
		})
	}
}

func TestWhatIsNoStreamHoldsThePosition(t *testing.T) {
	const login = "<!DOCTYPE html>\n<script>\n{\"n\":7}\ndata: x\n\n</script>"
	bare := ndjson.With(rig.Keys{"cursor_path": "", "cursor_param": ""})
	for name, c := range map[string]struct {
		keys    rig.Keys
		handler http.HandlerFunc
		want    string
	}{
		"a login page":          {ndjson, closing(login), "HTML page"},
		"a login page for sse":  {sse, open(login), "HTML page"},
		"text":                  {ndjson, closing("Please sign in\n"), "Please sign in"},
		"an error":              {ndjson, open(`{"error":"expired"}` + "\n"), "expired"},
		"an error, unmarked":    {bare, closing(`{"error":"expired"}` + "\n"), "expired"},
		"an error on lines":     {bare, closing("{\n  \"detail\": [\n    {\"a\": 1}\n  ]\n}\n"), "not ndjson"},
		"a message":             {ndjson, closing(`{"message":"expired"}`), "expired"},
		"JSON for sse":          {sse, closing(`{"message":"expired"}`), "expired"},
		"error_path":            {sse.With(rig.Keys{"error_path": ".fault"}), open("id: 3\ndata: {\"fault\":\"expired\"}\n\n"), "expired"},
		"a status":              {ndjson, status(http.StatusForbidden, "expired"), "403"},
		"an event beyond limit": {ndjson.With(rig.Keys{"max_response_size": "10"}), open(`{"n":1,"long":"`), "over 10 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, c.handler)
				s := r.Start(c.keys)
				r.Sleep(5 * time.Minute)
				r.WantLog("ERROR", c.want)
				last := r.Requests()[len(r.Requests())-1]
				r.Equal([]any{s.Sink.Offered(), last.URI, last.Header.Get("Last-Event-ID")}, []any{0, "/feed", ""})
				r.Equal(len(r.Requests()) < 15 && s.Poller.Status().ConsecutiveFailures > 5, true)
				s.Stop()
				r.WantError(s.RunOnce(), c.want)
			})
		})
	}
}

func TestErrorActions(t *testing.T) {
	const body = "{\"n\":1}\n{\"fault\":\"x\"}\n{\"n\":2}\n"
	for action, c := range map[string]struct{ uris, events []string }{
		"retry": {[]string{"/feed", "/feed?after=1"}, []string{"1"}},
		"reset": {[]string{"/feed", "/feed"}, []string{"1"}},
		"skip":  {[]string{"/feed"}, []string{"1", "2"}},
		"empty": {[]string{"/feed"}, []string{"1", "2"}},
	} {
		t.Run(action, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, inTurn(open(body), open()))
				s := r.Start(ndjson.With(rig.Keys{"error_action": `if .body.fault then "` + action + `" else null end`}))
				r.Sleep(time.Minute)
				r.Equal([][]string{rig.URIs(r.Requests()), s.Sink.Field("n")}, [][]string{c.uris, c.events})
				r.Equal(s.Poller.Status().LostRanges > 0, action == "reset" || action == "skip")
			})
		})
	}
}

func TestARefusedCursorIsKeptUnlessTheConfigDropsIt(t *testing.T) {
	for onError, want := range map[string]string{"repeat": "/feed?after=1", "reset": "/feed"} {
		rig.Run(t, func(r *rig.Rig) {
			r.Serve(host, inTurn(closing("{\"n\":1}\n"), status(http.StatusGone, "too old"), open()))
			r.Start(ndjson.With(rig.Keys{"on_error": onError}))
			r.Equal(r.Await(3)[2].URI, want)
		})
	}
}

func TestAStreamThatIsNotReadyIsFollowed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, inTurn(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/ready")
			w.WriteHeader(http.StatusAccepted)
		}, open("{\"n\":1}\n")))
		s := r.Start(ndjson)
		r.Sleep(time.Hour)
		r.Equal([][]string{rig.URIs(r.Requests()), s.Sink.Field("n"), r.Logs("ERROR")}, [][]string{{"/feed", "/ready"}, {"1"}, {}})
	})
}

func TestAnEndedSessionSignsInAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("login.test", inTurn(closing(`{"access_token":"first-token"}`), closing(`{"access_token":"second-token"}`)))
		r.Serve(host, inTurn(open("{\"n\":1}\n", `{"error":"expired"}`+"\n"), open("{\"n\":2}\n")))
		s := r.Start(ndjson.With(rig.Keys{
			"oauth2_token_url": "http://login.test/", "oauth2_client_id": "me", "oauth2_client_secret": "very-secret",
			"error_action": `if .body.error == "expired" then "login" else null end`,
		}))
		last := r.Await(4)[3]
		r.Sleep(time.Second)
		r.Equal([]any{last.URI, last.Header.Get("Authorization"), s.Sink.Field("n")}, []any{"/feed?after=1", "Bearer second-token", []string{"1", "2"}})
	})
}

func TestAScriptSignsAStreamIn(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		path := filepath.Join(r.TempDir(), "hooks.js")
		r.Must(os.WriteFile(path, []byte(`function getAuth() { return {headers: {"X-Key": "let-me-in"}} }`), 0o600))
		r.Serve(host, inTurn(status(http.StatusUnauthorized, ""), open("{\"n\":1}\n", "{\"n\":2}\n")))
		s := r.Start(ndjson.With(rig.Keys{"script": path}))
		r.Sleep(time.Hour)
		r.Equal([]any{len(r.Requests()), r.Requests()[1].Header.Get("X-Key"), s.Sink.Field("n")}, []any{2, "let-me-in", []string{"1", "2"}})
	})
}

func TestTheFirstEventOfAStreamThatStartsAtThePresentIsNotLost(t *testing.T) {
	for name, mishap := range map[string]func(*rig.Source){
		"a drop":  func(s *rig.Source) { s.Sink.Lose() },
		"a crash": func(s *rig.Source) { s.Crash(); s.Start() },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, inTurn(open("", "", "", "id: 1\ndata: a\n\nid: 2\ndata: b\n\n"), func(w http.ResponseWriter, req *http.Request) {
					open(map[int]string{1: "id: 2\ndata: b\n\n"}[after(req)])(w, req)
				}))
				s := r.Source(sse)
				s.Sink.Delay(time.Hour)
				s.Start()
				r.Sleep(4 * time.Second)
				mishap(s)
				s.Sink.Heal()
				r.Sleep(time.Minute)
				r.Equal(s.Sink.Field("log"), []string{"a", "b"})
				r.Equal(strings.Contains(s.Saved(), "opening"), false)
			})
		})
	}
}

func TestConnectionsThatBreakAfterEventsOpenNoBreaker(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			send(w, fmt.Sprintf("{\"n\":%d}\n", after(req)+1))
			panic(http.ErrAbortHandler)
		})
		r.Start(ndjson)
		r.Equal(slices.Max(rig.Gaps(r.Await(20))) < 2*time.Second, true)
	})
}
