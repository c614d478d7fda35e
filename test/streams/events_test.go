package streams

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"http_loader/internal/coverage"
	"http_loader/test/rig"
)

func TestAnEventLeavesOnceItIsWhole(t *testing.T) {
	for name, c := range map[string]struct {
		keys  rig.Keys
		parts []string
	}{
		"ndjson":           {ndjson, []string{"{\"n\":1}\n{\"n\":2,\"a\":{}", "}\r\n"}},
		"with no line end": {ndjson, []string{`{"n":1}`, "\n" + `{"n":2}`}},
		"sse":              {sse, []string{"data: {\"n\":1}\n\ndata: {\"n\":2}\n", "\n"}},
		"sse with CR":      {sse, []string{"\uFEFFdata: {\"n\":1}\r\rdata:{\"n\":\r", "\ndata: 2}\r\r"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, open(c.parts...))
				s := r.Start(c.keys.With(rig.Keys{"timeout": "5s"}))
				r.Equal(s.Sink.Field("n"), []string{"1"})
				r.Sleep(time.Second)
				r.Equal(s.Sink.Field("n"), []string{"1", "2"})
				r.Sleep(time.Hour)
				st := s.Poller.Status()
				r.Equal([]any{len(r.Requests()), st.Requests[200], st.LastError}, []any{1, uint64(1), ""})
				r.Equal(time.Since(st.LastSuccess) <= time.Minute && st.Bytes > 60, true)
			})
		})
	}
}

func TestWhatAnEventBecomes(t *testing.T) {
	for name, c := range map[string]struct {
		keys rig.Keys
		body string
		want []string
	}{
		"text and heartbeats": {sse, ": hi\n\nevent: heartbeat\ndata: \n\ndata: a\ndata:  b\n\ndata: 7\n\n", []string{`{"log":"a\n b"}`, `{"log":"7"}`}},
		"fields": {sse.With(rig.Keys{"sse_fields": "on", "id_path": ".id"}), "event: gone\nid: 4\ndata: x\n\nid: 4\nevent: gone\ndata: x\n\ndata: {\"a\":1}\n\n",
			[]string{`{"event":"gone","id":"4","data":"x"}`, `{"event":"message","data":{"a":1}}`}},
		"malformed lines":     {ndjson, "oops\n{\"n\":1}\n{\"n\":\n{\"n\":2}\n", []string{`{"log":"oops"}`, `{"n":1}`, `{"log":"{\"n\":"}`, `{"n":2}`}},
		"select":              {ndjson.With(rig.Keys{"records": "select(.a)"}), "{\"n\":1}\n{\"n\":2,\"a\":1}\n", []string{`{"a":1,"n":2}`}},
		"select over lines":   {ndjson.With(rig.Keys{"records": ".[] | select(.a) | {a}"}), "{\"n\":1}\n{\"n\":2,\"a\":1}\n", []string{`{"a":1}`}},
		"a list in each":      {ndjson.With(rig.Keys{"records": ".items"}), "{\"n\":1,\"items\":[{\"a\":1},{\"a\":2}]}\n{\"n\":2}\n", []string{`{"a":1}`, `{"a":2}`, `{"log":"{\"n\":2}"}`}},
		"an error of its own": {ndjson, "{\"n\":1,\"error\":\"denied\"}\n", []string{`{"n":1,"error":"denied"}`}},
		"repeats":             {ndjson.With(rig.Keys{"id_path": ".id"}), "{\"id\":1}\n{\"id\":1}\n{\"id\":2}\n", []string{`{"id":1}`, `{"id":2}`}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve(host, open(c.body))
				s := r.Start(c.keys)
				r.Sleep(time.Second)
				r.Equal(s.Sink.Lines(), c.want)
			})
		})
	}
}

func TestIdenticalEventsWithoutIDsAreNoRepeats(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const event = "data: {\"tick\":true}\n\n"
		r.Serve(host, open(event, event, event))
		s := r.Start(sse.With(rig.Keys{"id_path": ".id"}))
		r.Sleep(time.Minute)
		r.Equal(len(s.Sink.Lines()), 3)
	})
}

func TestACompressedStreamIsNotHeldBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, "{\"n\":1}\n")
			_ = packed.Flush()
			send(w, "")
			<-req.Context().Done()
		})
		r.Equal(r.Start(ndjson).Sink.Field("n"), []string{"1"})
	})
}

func TestEnvelopesAndHours(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, open(`{"n":1,"at":"1999-12-30T23:10:00Z"}`+"\n", `{"n":2,"at":"1999-12-30T23:20:00Z"}`+"\n"))
		s := r.Start(ndjson.With(rig.Keys{"envelope": "on", "time_path": ".at", "id_path": ".n"}))
		r.Sleep(time.Minute)
		r.Equal(s.Sink.Field("ts"), []string{"1999-12-30T23:10:00Z", "1999-12-30T23:20:00Z"})
		r.Equal(s.Sink.Field("meta.id"), []string{"1", "2"})
		rows, err := s.Poller.Coverage(r.Context(), time.Time{}, time.Time{})
		r.Must(err)
		r.Equal([]any{rows[0].Events, rows[0].State, rows[1].Events, rows[1].State}, []any{uint64(2), coverage.Closed, uint64(0), coverage.Open})
	})
}

func TestBackpressureStopsTheReading(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const total = 5000
		sent := make(chan int, total)
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			for n := 1; n <= total; n++ {
				send(w, fmt.Sprintf("{\"n\":%d,\"pad\":%q}\n", n, strings.Repeat("x", 1000)))
				sent <- n
			}
			open()(w, req)
		})
		s := r.Source(ndjson)
		s.Sink.Stall()
		s.Start()
		r.Sleep(time.Hour)
		if len(sent) > 1100 {
			t.Errorf("%d kB were read for an output that takes nothing", len(sent))
		}
		s.Sink.Heal()
		r.Sleep(time.Second)
		r.Equal([]int{len(s.Sink.Lines()), len(r.Requests())}, []int{total, 1})
	})
}

func TestASinglePollEndsWhenItHasCaughtUp(t *testing.T) {
	for name, gap := range map[string]time.Duration{"quiet": time.Hour, "busy": 100 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
					for n, there := after(req)+1, true; there; n, there = n+1, pause(req, gap) {
						send(w, fmt.Sprintf("{\"n\":%d}\n", n))
					}
				})
				s := r.Source(ndjson)
				r.Must(s.RunOnce())
				r.Must(s.RunOnce())
				got := s.Sink.Field("n")
				r.Equal(len(got) >= 2 && got[len(got)-1] == fmt.Sprint(len(got)) && time.Since(rig.Epoch) < 21*time.Second, true)
			})
		})
	}
}

func TestKeysThatDoNotFit(t *testing.T) {
	bare := rig.Keys{"url": "http://api.test/", "continuous": "on", "format": "ndjson"}
	for want, keys := range map[string]rig.Keys{
		"format: ndjson or format: sse": bare.With(rig.Keys{"format": "csv"}),
		"sse needs continuous":          sse.With(rig.Keys{"continuous": "off"}),
		"it needs cursor_param":         bare.With(rig.Keys{"cursor_path": ".n"}),
		"it needs cursor_path":          bare.With(rig.Keys{"cursor_param": "n"}),
		"can only have a cursor":        bare.With(rig.Keys{"pagination": "link"}),
		"together with continuous":      bare.With(rig.Keys{"since_param": "from"}),
		"cannot read .Response":         bare.With(rig.Keys{"url": "http://api.test/{{with .Response}}{{.Body.n}}{{end}}"}),
		"more than 0s":                  bare.With(rig.Keys{"idle_timeout": "0s"}),
	} {
		rig.Run(t, func(r *rig.Rig) { r.WantError(r.Source(keys).TryStart(), want) })
	}
}
