package soak

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/harness"
)

const (
	// Each ledger gains a batch of this many events every second.
	batchSize = 100
	pageSize  = 250
	padding   = 300
	// An id is kept for 20 minutes beyond what a sweep reaches. A backlog of that length fills the
	// store at once; without it, the state would rightly grow for the whole run.
	backlog = 22 * 60 * batchSize
)

type object = map[string]any

// apis are four ledgers that grow with the clock, each read in another style.
type apis struct {
	ledgers                               []*harness.Ledger
	template, windowed, children, gzipped *harness.Ledger
	start                                 time.Time
	stopGrowing                           func()

	fault  atomic.Pointer[http.HandlerFunc]
	faults atomic.Int64
}

func newAPIs(t *testing.T) *apis {
	a := &apis{start: time.Now().Truncate(time.Second)}
	a.setFault(nil)
	a.template = a.add(t, "template", 0, nil)
	a.windowed = a.add(t, "windowed", backlog, a.serveWindow)
	a.children = a.add(t, "children", 0, a.serveBatches)
	a.gzipped = a.add(t, "gzipped", 0, a.serveGzip)

	ctx, cancel := context.WithCancel(t.Context())
	var growing sync.WaitGroup
	growing.Go(func() { a.grow(ctx) })
	a.stopGrowing = func() {
		cancel()
		growing.Wait()
	}
	return a
}

// add makes a ledger that answers with serve, or in its own style if that is nil.
func (a *apis) add(t *testing.T, name string, events int, serve func(*harness.Ledger, http.ResponseWriter, *http.Request)) *harness.Ledger {
	l := harness.NewLedger(t, harness.Book{Name: name, Events: events, PageSize: pageSize, Padding: padding})
	l.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		if fault := *a.fault.Load(); fault != nil && rand.IntN(3) == 0 {
			a.faults.Add(1)
			fault(w, r)
			return true
		}
		if serve != nil {
			w.Header().Set("Content-Type", "application/json")
			serve(l, w, r)
		}
		return serve != nil
	})
	a.ledgers = append(a.ledgers, l)
	return l
}

func (a *apis) inputs(stateDir string) []harness.Keys {
	input := func(l *harness.Ledger) harness.Keys {
		return l.Input().With(harness.Keys{"data_dir": stateDir, "timeout": "3s"})
	}
	windows := func(l *harness.Ledger) harness.Keys {
		return input(l).With(harness.Keys{
			"url": l.URL, "pull_interval": "2s", "concurrency": 4, "id_path": ".n", "time_path": ".time",
			"since_param": "since", "until_param": "until", "start_from": a.timeOf(l, 0).UTC().Format(time.RFC3339),
			"window": "5s", "overlap": "10s", "sweep": "1m",
		})
	}
	return []harness.Keys{
		input(a.template),
		input(a.gzipped),
		windows(a.windowed).With(harness.Keys{"pagination": "offset", "limit": pageSize}),
		windows(a.children).With(harness.Keys{"each_url": "/?batch={{.Item.n}}", "each_records": ".items"}),
	}
}

func (a *apis) grow(ctx context.Context) {
	for next := a.start.Add(time.Second); ; next = next.Add(time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
		}
		for _, l := range a.ledgers {
			l.Add(batchSize)
		}
	}
}

// timeOf dates a batch, counted from 1. Those that a ledger has at first lead up to the start.
func (a *apis) timeOf(l *harness.Ledger, batch int) time.Time {
	return a.start.Add(time.Duration(batch-l.Events/batchSize) * time.Second)
}

func (a *apis) arrived(r *harness.Receiver) (events int) {
	for _, l := range a.ledgers {
		events += r.Arrived(l)
	}
	return events
}

// batchesIn returns the batches of a request's window, both of whose bounds are inclusive.
func (a *apis) batchesIn(l *harness.Ledger, r *http.Request) (first, last int) {
	bound := func(name string) int {
		at, _ := time.Parse(time.RFC3339, r.FormValue(name)) // a bad one loses events, which the ledger shows
		return int(at.Sub(a.timeOf(l, 0)) / time.Second)
	}
	return max(1, bound("since")), min(bound("until"), l.Total()/batchSize)
}

func (a *apis) serveWindow(l *harness.Ledger, w http.ResponseWriter, r *http.Request) {
	first, last := a.batchesIn(l, r)
	after := (first-1)*batchSize + number(r, "offset")
	send(w, object{"items": a.events(l, after, min(after+pageSize, last*batchSize))})
}

// serveBatches lists a window's batches, or gives the events of one.
func (a *apis) serveBatches(l *harness.Ledger, w http.ResponseWriter, r *http.Request) {
	if batch := number(r, "batch"); batch > 0 {
		send(w, object{"items": a.events(l, (batch-1)*batchSize, batch*batchSize)})
		return
	}
	items := []object{}
	for batch, last := a.batchesIn(l, r); batch <= last; batch++ {
		items = append(items, object{"n": batch, "time": a.timeOf(l, batch)})
	}
	send(w, object{"items": items})
}

func (a *apis) serveGzip(l *harness.Ledger, w http.ResponseWriter, r *http.Request) {
	after, total := number(r, "after"), l.Total()
	last := min(after+pageSize, total)
	w.Header().Set("Content-Encoding", "gzip")
	packer := gzip.NewWriter(w)
	defer packer.Close()
	send(packer, object{"items": a.events(l, after, last), "next": last, "more": last < total})
}

func (a *apis) events(l *harness.Ledger, after, last int) []object {
	items, pad := []object{}, strings.Repeat("x", padding)
	for n := after + 1; n <= last; n++ {
		items = append(items, object{"ledger": l.Name, "n": n, "time": a.timeOf(l, (n-1)/batchSize+1), "pad": pad})
	}
	return items
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name)) // none is 0
	return n
}

func send(w io.Writer, page object) { _ = json.NewEncoder(w).Encode(page) } // the host may be gone

// setFault has a third of the requests answered by a fault. Nil is none.
func (a *apis) setFault(fault http.HandlerFunc) { a.fault.Store(&fault) }

func failWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
	}
}

func cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	_, _ = io.WriteString(w, `{"items":[{"pad":"x"},{"pa`) // it is meant to fail
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
