package realapis

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"http_loader/internal/admin"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

const (
	alias = "real"
	// pageSize is what the sources ask for, unless they are about the size.
	pageSize = 10
	// backlog is enough pages to last through both restarts.
	backlog = 6*pageSize + 5
	// settlingPolls is how many polls a source gets for what the server has.
	settlingPolls = 3
	idlePolls     = 10
	// longestPoll is more requests than any poll needs.
	longestPoll = 100
)

// A collection is a list of events on a server, which one trial has to itself.
type collection struct {
	// input has the keys that read it. Its url is a path.
	input keys
	// change adds so many events, or removes them.
	change func(events int)
	// ids asks the server which events it holds.
	ids func() []string
	// idMember is where a record has its id. It is "id" if unset.
	idMember string
	// stride is how many requests pass between two steps of a trial. It is 1 if unset.
	stride int

	// shrinks is set if change removes events, which may have arrived by then.
	shrinks bool
	// mayFail is set for a config that is wrong. The source may then say that it fails, in place of delivering.
	mayFail bool
	// cheapWhenIdle is set if a poll that finds nothing must cost about one request.
	cheapWhenIdle bool
}

// try runs a trial in each host. The collections that create makes have different names.
func try(t *testing.T, title string, server *servers.API, create func(t *testing.T, name string) collection) {
	t.Run(title, func(t *testing.T) {
		harness.Each(t, func(t *testing.T, h harness.Host) {
			newTrial(t, h, server, create(t, strings.ReplaceAll(title+" "+h.Name, " ", "-"))).run()
		})
	})
}

// A trial is one source that reads one collection.
type trial struct {
	collection
	t        *testing.T
	host     harness.Host
	pipeline harness.Pipeline
	relay    *relay
	receiver *harness.Receiver
	adminURL string
	earlier  int // records that had arrived at the last start
}

func newTrial(t *testing.T, h harness.Host, server *servers.API, c collection) *trial {
	listen := servers.FreeAddress(t)
	r := &trial{collection: c, t: t, host: h, relay: newRelay(t, server.URL), receiver: harness.NewReceiver(t), adminURL: "http://" + listen}
	r.pipeline = harness.Pipeline{
		Inputs: []keys{c.input.With(keys{
			"name": "http_loader", "alias": alias, "data_dir": t.TempDir(), "admin_listen": listen,
			"url": fmt.Sprint(r.relay.url, c.input["url"]), "pull_interval": "100ms",
		})},
		Outputs: []keys{r.receiver.Output("*")},
	}
	return r
}

func (r *trial) start() *harness.Process {
	r.relay.waiting.Wait() // until the last process's request is seen to be abandoned
	r.earlier = len(r.arrived())
	return r.host.Start(r.t, r.pipeline)
}

func (r *trial) run() {
	stride := cmp.Or(r.stride, 1)

	// A clean stop, during which a list with the newest first moves by more than a page.
	p := r.start()
	r.relay.pass(p, stride)
	r.awaitDelivery(p)
	p.Stop()
	stopped := len(r.arrived())
	unconfirmed, _ := p.Unconfirmed()
	r.change(pageSize + 3)

	// A kill, when some records have left and others have just been fetched.
	p = r.start()
	r.relay.pass(p, stride)
	r.awaitDelivery(p)
	r.change(3)
	r.relay.pass(p, stride)
	unsaved := int(r.summary().Records) // at most
	p.Kill()
	beforeKill := r.arrived()
	if repeats := len(beforeKill) - len(distinct(beforeKill)); repeats > unconfirmed {
		r.t.Errorf("%d events were repeated after a clean stop", repeats)
	}
	midway := stopped > 0 && len(without(r.ids(), beforeKill)) > 0
	if !midway && !r.mayFail {
		r.t.Errorf("the restarts were not midway: they came after %d and %d events", stopped, len(beforeKill))
	}

	p = r.start()
	r.relay.pass(p, stride)
	r.change(3)
	r.passPolls(p, settlingPolls)

	// A later poll finds more than two pages.
	r.change(2*pageSize + 3)
	r.passPolls(p, settlingPolls)

	if r.cheapWhenIdle {
		r.wantCheapPolls(p)
	}
	r.awaitDelivery(p)
	last := r.summary()
	p.Stop()
	r.compare(last, unsaved+unconfirmed)
}

// compare checks what has arrived against the server, and the source's last word against both.
func (r *trial) compare(last admin.Summary, allowedRepeats int) {
	held, arrived := r.ids(), r.arrived()
	missing, repeats := without(held, arrived), len(arrived)-len(distinct(arrived))
	r.t.Logf("measured: %d of %d events and %d repeats in %d requests; the source is %s",
		len(held)-len(missing), len(held), repeats, r.relay.requests(), last.Health)
	if r.mayFail && last.Failing {
		r.t.Logf("its error: %s", last.LastError)
		return
	}
	if len(missing) > 0 {
		r.t.Errorf("%d of %d events are missing: %v", len(missing), len(held), missing)
	}
	if unknown := without(arrived, held); len(unknown) > 0 && !r.shrinks {
		r.t.Errorf("the server does not hold these records: %v", unknown)
	}
	if repeats > allowedRepeats {
		r.t.Errorf("%d events were repeated, and the restarts account for %d", repeats, allowedRepeats)
	}
	if last.Failing || last.LostRanges > 0 || last.DeadLetters > 0 {
		r.t.Errorf("the source is %s, with %d lost ranges and %d dead letters: %s", last.Health, last.LostRanges, last.DeadLetters, last.LastError)
	}
}

func (r *trial) wantCheapPolls(p *harness.Process) {
	before := r.relay.requests()
	r.passPolls(p, idlePolls)
	requests := r.relay.requests() - before
	r.t.Logf("measured: %d requests in %d idle polls", requests, idlePolls)
	if requests > idlePolls+idlePolls/10 {
		r.t.Errorf("%d idle polls took %d requests", idlePolls, requests)
	}
}

// passPolls lets requests pass until so many more polls have ended, or the source has failed more than once.
func (r *trial) passPolls(p *harness.Process, polls int) {
	enough, limit := r.polls()+polls, r.relay.requests()+polls*longestPoll
	for r.polls() < enough && r.summary().ConsecutiveFailures <= 1 {
		if r.relay.requests() > limit {
			r.t.Fatalf("%d polls have not ended after %d requests", polls, polls*longestPoll)
		}
		r.relay.pass(p, 1)
	}
}

// awaitDelivery waits until the receiver has all that this process has taken from the server.
func (r *trial) awaitDelivery(p *harness.Process) {
	p.Await("the records to arrive", func() bool { return len(r.arrived())-r.earlier >= int(r.summary().Records) })
}

func (r *trial) summary() admin.Summary {
	return get[admin.Summary](r.t, r.adminURL+"/api/v1/sources/"+alias)
}

var pollsTotal = regexp.MustCompile(`(?m)^http_loader_polls_total\S* (\d+)$`)

func (r *trial) polls() int {
	match := pollsTotal.FindSubmatch(call(r.t, http.MethodGet, r.adminURL+"/metrics", nil))
	if match == nil {
		r.t.Fatal("the metrics have no count of polls")
	}
	polls, err := strconv.Atoi(string(match[1]))
	must(r.t, err)
	return polls
}

// arrived returns the id of each record so far.
func (r *trial) arrived() (ids []string) {
	for _, record := range r.receiver.Records() {
		ids = append(ids, fmt.Sprint(record[cmp.Or(r.idMember, "id")]))
	}
	return ids
}

func distinct(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }

func without(ids, others []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(others, id) })
}
