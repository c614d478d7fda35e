// Package e2e tests the built plugin inside its hosts.
package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"http_loader/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	keys = harness.Keys
	host = harness.Host
)

// A rig is ledgers, an input for each, and one receiver for them all.
type rig struct {
	harness.Pipeline
	t        *testing.T
	host     host
	ledgers  []*harness.Ledger
	receiver *harness.Receiver
	started  []*harness.Process
}

// newRig gives every input the extra keys.
func newRig(t *testing.T, h host, extra keys, books ...harness.Book) *rig {
	r := &rig{t: t, host: h, receiver: harness.NewReceiver(t)}
	r.Outputs = []keys{r.receiver.Output("*")}
	for _, book := range books {
		l := harness.NewLedger(t, book)
		r.ledgers, r.Inputs = append(r.ledgers, l), append(r.Inputs, l.Input().With(extra))
	}
	return r
}

// pair is two ledgers, a and b.
func pair(events int) []harness.Book {
	return []harness.Book{{Name: "a", Events: events}, {Name: "b", Events: events}}
}

func (r *rig) start() *harness.Process {
	r.t.Helper()
	r.started = append(r.started, r.host.Start(r.t, r.Pipeline))
	return r.started[len(r.started)-1]
}

// startFlowing returns once events of every ledger arrive.
func (r *rig) startFlowing() *harness.Process {
	r.t.Helper()
	p := r.start()
	p.AwaitMore(r.receiver, r.ledgers...)
	return p
}

func (r *rig) add(events int) {
	for _, l := range r.ledgers {
		l.Add(events)
	}
}

func (r *rig) useFilesystem(dir string) {
	r.Service = r.Service.With(keys{"storage.path": dir})
	for _, input := range r.Inputs {
		input["storage.type"] = "filesystem"
	}
}

// awaitEnd ends the ledgers, and waits until none of their events is missing.
func (r *rig) awaitEnd(p *harness.Process) (total int) {
	r.t.Helper()
	for _, l := range r.ledgers {
		l.End()
		total += l.Total()
	}
	p.AwaitAll(r.receiver, r.ledgers...)
	return total
}

// finish stops the host once no event is missing, and returns the repeats.
func (r *rig) finish(p *harness.Process) int {
	r.t.Helper()
	total := r.awaitEnd(p)
	p.Stop()
	repeats := r.receiver.Repeats(r.ledgers...)
	r.t.Logf("measured: %d repeats among %d events", repeats, total)
	return repeats
}

// finishWithin is finish with a limit on repeats.
func (r *rig) finishWithin(p *harness.Process, limit int) {
	r.t.Helper()
	repeats := r.finish(p)
	if repeats > limit+r.lastMoment() {
		r.t.Errorf("%d events were repeated, want at most %d", repeats, limit)
	}
}

// lastMoment returns the records that left in the last moment of a stop, too late to be seen. That is rare,
// so no more than one stop is excused.
func (r *rig) lastMoment() (records int) {
	stops := 0
	for _, p := range r.started {
		unconfirmed, reports := p.Unconfirmed()
		records, stops = records+unconfirmed, stops+(reports+len(r.Inputs)-1)/len(r.Inputs)
	}
	if stops > 1 {
		return 0
	}
	return records
}

// eachDelivery runs a test under both values of delivery, in each of the hosts.
func eachDelivery(t *testing.T, test func(t *testing.T, h host, delivery keys), hosts ...host) {
	t.Parallel()
	for _, value := range []string{"delivered", "accepted"} {
		t.Run(value, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) { test(t, h, keys{"delivery": value}) }, hosts...)
		})
	}
}

var bothHosts = []host{harness.StandIn, harness.FluentBit}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// afterOf returns the event after which a request to a ledger asks.
func afterOf(request *http.Request) int {
	after, _ := strconv.Atoi(request.URL.Query().Get("after")) // the ledger refuses anything else
	return after
}

// writeFile returns the path of a new file.
func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
