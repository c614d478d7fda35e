package streams

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/internal/admin"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

func input(t *testing.T, url, format string) harness.Keys {
	return harness.Keys{"name": "http_loader", "alias": "feed", "data_dir": t.TempDir(), "url": url, "continuous": "on", "format": format}
}

func TestThePluginDeliversFromAnOpenStreamAndStops(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		receiver := harness.NewReceiver(t)
		url := harness.Serve(t, open("id: 1\ndata: {\"n\":1}\n\nid: 2\ndata: {\"n\":2}\n\ndata: {\"n\":3"))
		p := h.Start(t, harness.Pipeline{Inputs: []harness.Keys{input(t, url, "sse")}, Outputs: []harness.Keys{receiver.Output("*")}})
		p.Await("two events", func() bool { return len(receiver.Records()) >= 2 })
		p.Stop()
		if got := fmt.Sprint(receiver.Records()); got != "[map[n:1] map[n:2]]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestOpenStreamsLeaveRoomForOtherSources(t *testing.T) {
	harness.On(t, func(t *testing.T, h harness.Host) {
		receiver := harness.NewReceiver(t)
		in := input(t, harness.Serve(t, open("id: 1\ndata: {}\n\n", "id: 2\ndata: {}\n\n")), "sse").With(harness.Keys{
			"for_each": "[{alias: a}, {alias: b}, {alias: c}]", "max_concurrent_sources": 1, "record_dir": t.TempDir(), "timeout": "30s",
		})
		p := h.Start(t, harness.Pipeline{Inputs: []harness.Keys{in}, Outputs: []harness.Keys{receiver.Output("*")}})
		p.Await("two events of each", func() bool { return len(receiver.Records()) == 6 })
		p.Stop()
	}, harness.FluentBit)
}

func TestLongAnotherNodeResumesTheStream(t *testing.T) {
	harness.Long(t)
	harness.On(t, func(t *testing.T, h harness.Host) {
		var connections atomic.Int64
		url := harness.Serve(t, func(w http.ResponseWriter, req *http.Request) {
			if connections.Add(1) > 1 {
				t.Error("two nodes have the stream open")
			}
			defer connections.Add(-1)
			for n := after(req) + 1; pause(req, 10*time.Millisecond); n++ {
				send(w, fmt.Sprintf("id: %[1]d\ndata: {\"n\":%[1]d}\n\n", n))
			}
		})
		receiver, store := harness.NewReceiver(t), servers.Redis(t)
		start := func() *harness.Process {
			in := input(t, url, "sse").With(harness.Keys{"state_url": store.URL, "lease_ttl": "3s"})
			return h.Start(t, harness.Pipeline{Inputs: []harness.Keys{in}, Outputs: []harness.Keys{receiver.Output("*")}})
		}
		first := start()
		first.Await("events", func() bool { return len(receiver.Records()) > 0 })
		second := start()
		first.Await("more events", func() bool { return len(receiver.Records()) > 400 })
		first.Kill()
		before := len(receiver.Records())
		second.Await("the takeover", func() bool { return len(receiver.Records()) > before+300 })
		second.Stop()
		arrivals := map[any]int{}
		for _, record := range receiver.Records() {
			arrivals[record["n"]]++
		}
		for n := range int64(len(arrivals)) {
			if arrivals[n+1] == 0 || n == 0 && arrivals[n+1] > 1 {
				t.Fatalf("event %d has arrived %d times", n+1, arrivals[n+1])
			}
		}
	}, harness.FluentBit)
}

// A filter notes when each event has reached Fluent Bit. The figures are only logged.
func TestLongLatency(t *testing.T) {
	harness.Long(t)
	harness.On(t, func(t *testing.T, h harness.Host) {
		const events = 500
		url := harness.Serve(t, func(w http.ResponseWriter, req *http.Request) {
			for n := 1; n <= events && pause(req, time.Duration(n%40)*time.Millisecond); n++ {
				send(w, fmt.Sprintf("id: %d\ndata: {\"sent\":%d}\n\n", n, time.Now().UnixMicro()))
			}
			<-req.Context().Done()
		})
		receiver := harness.NewReceiver(t)
		p := h.Start(t, harness.Pipeline{
			Inputs:  []harness.Keys{input(t, url, "sse")},
			Filters: []harness.Keys{{"name": "lua", "match": "*", "call": "stamp", "code": stamp}},
			Outputs: []harness.Keys{receiver.Output("*")},
		})
		p.Await("all events", func() bool { return len(receiver.Records()) == events })
		var delays []time.Duration
		for _, record := range receiver.Records() {
			micros, _ := record["delay"].(int64)
			delays = append(delays, time.Duration(micros)*time.Microsecond)
		}
		slices.Sort(delays)
		t.Logf("measured: median %s, 99th percentile %s, longest %s", delays[events/2], delays[events*99/100], delays[events-1])
	}, harness.FluentBit)
}

const stamp = `local ffi = require("ffi") ffi.cdef("int gettimeofday(long *, void *);") local now = ffi.new("long[2]") ` +
	`function stamp(tag, at, record) ffi.C.gettimeofday(now, nil) ` +
	`return 2, at, {delay = tonumber(now[0]) * 1e6 + tonumber(now[1]) - record.sent} end`

func TestLongBacklog(t *testing.T) {
	harness.Long(t)
	for format, frame := range map[string]string{"ndjson": "{\"n\":%d,\"pad\":%q}\n", "sse": "id: %[1]d\ndata: {\"n\":%[1]d,\"pad\":%[2]q}\n\n"} {
		for _, events := range []int{200_000, 2_000_000} {
			t.Run(fmt.Sprint(format, events), func(t *testing.T) {
				harness.On(t, func(t *testing.T, h harness.Host) {
					started := make(chan time.Time, 1)
					url := harness.Serve(t, func(w http.ResponseWriter, req *http.Request) {
						started <- time.Now()
						out, pad := bufio.NewWriterSize(w, 64<<10), strings.Repeat("x", 200)
						for n := 1; n <= events; n++ {
							fmt.Fprintf(out, frame, n, pad)
						}
						_ = out.Flush()
						open()(w, req)
					})
					listen := servers.FreeAddress(t)
					in := input(t, url, format).With(harness.Keys{"admin_listen": listen})
					if format == "ndjson" {
						in = in.With(harness.Keys{"cursor_path": ".n", "cursor_param": "after"})
					}
					p := h.Start(t, harness.Pipeline{Inputs: []harness.Keys{in}, Outputs: []harness.Keys{{"name": "null", "match": "*"}}})
					p.Await("all events", func() bool { return recordsOf(listen) == uint64(events) })
					t.Logf("measured: %s, and %d MB at most", time.Since(<-started).Round(time.Millisecond), p.PeakRSS()>>20)
				}, harness.FluentBit)
			})
		}
	}
}

// recordsOf returns how many records Fluent Bit has taken, or 0 while its admin API is not there.
func recordsOf(listen string) uint64 {
	response, err := http.Get("http://" + listen + "/api/v1/sources/feed")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var summary admin.Summary
	_ = json.NewDecoder(response.Body).Decode(&summary)
	return summary.Records
}
