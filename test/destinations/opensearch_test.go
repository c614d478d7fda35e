package destinations

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// openSearchRig has an es output for a real server, as the table's advice changes it.
func openSearchRig(t *testing.T, book harness.Book, extra keys) (*rig, *servers.API) {
	harness.Long(t)
	server := servers.OpenSearch(t)
	address, err := url.Parse(server.URL)
	must(t, err)
	output := keys{"name": "es", "host": address.Hostname(), "port": address.Port(), "index": tag, "suppress_type_name": "on"}
	r := rigOf(t, book, output.With(extra))
	r.followAdvice()
	return r, server
}

// The response to one page would not fit the output's buffer.
func TestLongOpenSearchTakesLargePagesOnce(t *testing.T) {
	const events = 30_000
	r, server := openSearchRig(t, harness.Book{Name: tag, Events: events, PageSize: 10_000}, nil)
	p := r.start()
	p.Await("the events in the index", func() bool { return count(t, server.URL) >= events })
	r.awaitIdle(p, 6)
	if got, failures := count(t, server.URL), p.Logged("failed to flush"); got != events || failures > 0 {
		t.Errorf("the index has %d events after %d failed flushes, want %d after none", got, failures, events)
	}
}

// The index takes its types from the first event, and so refuses the one whose member is an object.
func TestLongOpenSearchRefusesOneEvent(t *testing.T) {
	r, server := openSearchRig(t, harness.Book{Name: tag, Events: backlog, PageSize: pageSize}, keys{"id_key": "mark"})
	r.input["records"] = markEvents + ` | .actor = (if .n == 3100 then {name: "x"} else "x" end)`
	p := r.start()
	p.Patience = 10 * time.Minute
	awaitCount := func(want int) {
		t.Helper()
		began := time.Now()
		p.Await("the events in the index", func() bool { return count(t, server.URL) == want })
		t.Logf("measured: %d events in the index after %s more", want, time.Since(began).Round(time.Second))
	}
	awaitCount(backlog)

	r.ledger.Add(more)
	awaitCount(r.ledger.Total() - 1)
	r.ledger.Add(more)
	awaitCount(r.ledger.Total() - 1)
	p.AwaitLog("dead-letter queue")

	// The position is past the refused event.
	r.awaitIdle(p, 6)
	p.Stop()
	if letters := p.Logged("dead-letter queue"); letters != 1 {
		t.Errorf("%d events were set aside, want 1", letters)
	}
	before := len(r.ledger.Requests())
	p = r.start()
	p.Await("a request", func() bool { return len(r.ledger.Requests()) > before })
	if after := r.ledger.Requests()[before].URL.Query().Get("after"); after != strconv.Itoa(r.ledger.Total()) {
		t.Errorf("after a restart it asks for what follows event %s, want %d", after, r.ledger.Total())
	}
}

// count returns how many events the index has, which is 0 until it exists.
func count(t *testing.T, server string) int {
	response, err := http.Get(server + "/" + tag + "/_count")
	must(t, err)
	defer response.Body.Close()
	var body struct{ Count int }
	must(t, json.NewDecoder(response.Body).Decode(&body))
	return body.Count
}
