package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

const (
	slowAnswer = 200 * time.Millisecond
)

// refuse has the receiver answer with a status whenever it is sent one of these events.
func (r *rig) refuse(status int, events ...int64) {
	r.receiver.SetRefusal(func(_ int, records []harness.Record) int {
		if slices.ContainsFunc(records, func(record harness.Record) bool { return slices.Contains(events, record["n"].(int64)) }) {
			return status
		}
		return 0
	})
}

// deadLetters runs that subcommand on the first input, and returns what it prints.
func (r *rig) deadLetters(args ...string) []byte {
	r.t.Helper()
	config, err := yaml.Marshal(keys{"pipeline": keys{"inputs": r.Inputs[:1]}})
	must(r.t, err)
	args = slices.Concat([]string{"dead-letters"}, args, []string{"-c", writeFile(r.t, "config.yaml", string(config))})
	var log strings.Builder
	cmd := exec.CommandContext(r.t.Context(), filepath.Join(harness.Root(), "bin", "http-loader"), args...)
	cmd.Env, cmd.Stderr = []string{}, &log
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("dead-letters ended with %v: %s", err, &log)
	}
	return output
}

// letters returns the numbers of the events in the first input's queue.
func (r *rig) letters() (events []int64) {
	r.t.Helper()
	for line := range bytes.Lines(r.deadLetters("show", "--json")) {
		var letter struct{ Event struct{ N int64 } }
		must(r.t, json.Unmarshal(line, &letter))
		events = append(events, letter.Event.N)
	}
	slices.Sort(events)
	return events
}

func (r *rig) wantNoLetters() {
	r.t.Helper()
	if events := r.letters(); len(events) > 0 {
		r.t.Errorf("the events %v are dead letters", events)
	}
}

// awaitSetAside waits until just these events of the first ledger are in the queue, and the others have arrived.
func (r *rig) awaitSetAside(p *harness.Process, events ...int64) {
	r.t.Helper()
	l := r.ledgers[0]
	p.Await("the events that are not refused", func() bool { return r.receiver.Arrived(l) == l.Total()-len(events) })
	p.Await("the dead letters", func() bool { return slices.Equal(r.letters(), events) })
}

func newAdminRig(t *testing.T, h host, book harness.Book) *rig {
	return newRig(t, h, keys{"admin_listen": servers.FreeAddress(t)}, book)
}

// Fluent Bit gives a chunk up at once for the first status, and after a retry for the second.
var refusals = map[string]int{"400": http.StatusBadRequest, "500": http.StatusInternalServerError}

func TestRefusedEventsHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	for name, status := range refusals {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h host) {
				r := newAdminRig(t, h, harness.Book{Name: "a", Events: 1000})
				l, healthy, refused := r.ledgers[0], harness.NewReceiver(t), []int64{1, 333, 334, 1000}
				r.Outputs = append(r.Outputs, healthy.Output("*"))
				r.refuse(status, refused...)
				start := time.Now()
				p := r.start()
				r.awaitSetAside(p, refused...)
				t.Logf("measured: %d events were set aside and the rest delivered in %s, with %d repeats, and %d at a second output",
					len(refused), time.Since(start).Round(time.Second), r.receiver.Repeats(l), healthy.Repeats(l))
				p.AwaitAll(healthy, l)

				p.Kill()
				l.Add(100)
				p = r.start()
				r.awaitSetAside(p, refused...)
				r.receiver.SetRefusal(nil)
				r.deadLetters("retry")
				p.Await("an empty queue", func() bool { return len(r.letters()) == 0 })
				r.finish(p)
			})
		})
	}
}

// With no other event to compare it with, it could as well be an outage.
func TestARefusedEventThatComesAloneWaitsForTheNext(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newAdminRig(t, h, harness.Book{Name: "a", Events: 1})
		r.refuse(http.StatusBadRequest, 1)
		p := r.start()
		p.Await("some attempts", func() bool { return r.receiver.TurnedAway() >= 3 })
		r.wantNoLetters()
		r.add(1)
		r.awaitSetAside(p, 1)
		p.Stop()
		r.wantSaved()
	})
}

func TestARefusedEventBehindAnEmitter(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newAdminRig(t, h, harness.Book{Name: "a", Events: 500})
		r.Filters, r.Outputs = []keys{rewrite("a", "$ledger .* moved false")}, []keys{r.receiver.Output("moved")}
		r.refuse(http.StatusBadRequest, 222)
		r.awaitSetAside(r.start(), 222)
	}, harness.FluentBit)
}

func TestARefusedEventWhenRejectedChunksAreKept(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		if !h.AtLeast(t, 4, 2) {
			t.Skip("SKIPPED: storage.keep.rejected needs Fluent Bit 4.2")
		}
		r := newAdminRig(t, h, harness.Book{Name: "a", Events: 500})
		r.useFilesystem(t.TempDir())
		r.Service["storage.keep.rejected"] = "on"
		r.refuse(http.StatusBadRequest, 222)
		r.awaitSetAside(r.start(), 222)
	}, harness.FluentBit)
}

func TestLongRefusalWithUnlimitedRetries(t *testing.T) {
	harness.Long(t)
	harness.On(t, func(t *testing.T, h host) {
		r := newAdminRig(t, h, harness.Book{Name: "a", Events: 5000})
		r.Outputs[0]["retry_limit"] = "no_limits"
		r.refuse(http.StatusInternalServerError, 222)
		start := time.Now()
		p := r.start()
		p.Patience = longPatience
		r.awaitSetAside(p, 222)
		t.Logf("measured: the rest was delivered in %s", time.Since(start).Round(time.Second))
	}, harness.FluentBit)
}

// wantFewRequests reads a backlog, and compares its requests with those of a free run: one for each page.
func (r *rig) wantFewRequests() {
	r.t.Helper()
	l := r.ledgers[0]
	r.finish(r.start())
	requests := len(slices.DeleteFunc(l.Requests(), func(request *http.Request) bool { return afterOf(request) == l.Total() }))
	pages := l.Total() / l.PageSize
	r.t.Logf("measured: %d requests for %d pages, and %d chunks refused", requests, pages, r.receiver.TurnedAway())
	if 2*requests > 3*pages {
		r.t.Errorf("%d pages took %d requests", pages, requests)
	}
	r.wantNoLetters()
}

var limitedBooks = map[string]harness.Book{
	"small pages": {Name: "a", Events: 6000, PageSize: 100, Padding: 1200},
	"large pages": {Name: "a", Events: 16_000, PageSize: 2000, Padding: 1200},
}

func TestAReceiverThatLimitsARequest(t *testing.T) {
	t.Parallel()
	for name, book := range limitedBooks {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h host) {
				r := newRig(t, h, asFastAsItCan, book)
				r.receiver.SetRefusal(func(size int, _ []harness.Record) int {
					if size > 100<<10 {
						return http.StatusRequestEntityTooLarge
					}
					return 0
				})
				r.wantFewRequests()
				if r.started[0].Logged("refuses large chunks") == 0 {
					t.Error("chunks did not shrink")
				}
			})
		})
	}
}

func TestJSONThroughNginxFitsItsStockLimit(t *testing.T) {
	t.Parallel()
	for name, book := range limitedBooks {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, asFastAsItCan, book)
				r.Outputs[0] = r.Outputs[0].With(keys{"format": "json", "port": servers.Nginx(t, r.receiver.Port())})
				r.wantFewRequests()
				if r.started[0].Logged(goingBack) > 0 {
					t.Error("nginx refused a chunk")
				}
			}, harness.FluentBit)
		})
	}
}
