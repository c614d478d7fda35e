package e2e

import (
	"testing"

	"http_loader/test/harness"
)

// lua returns a filter that runs body with the variable record, and keeps what it leaves in kept.
func lua(body string) keys {
	return keys{"name": "lua", "call": "f", "code": "function f(tag, time, record) local kept = record; " + body +
		"; if not kept then return -1, 0, 0 end; return 2, time, kept end"}
}

func (r *rig) setProcessor(processor keys) {
	for _, input := range r.Inputs {
		input["processors"] = keys{"logs": []keys{processor}}
	}
}

func (r *rig) setFilter(filter keys) { r.Filters = []keys{filter.With(keys{"match": "*"})} }

func eachStage(t *testing.T, test func(*rig, func(*rig, keys))) {
	t.Parallel()
	for name, set := range map[string]func(*rig, keys){"processor": (*rig).setProcessor, "filter": (*rig).setFilter} {
		t.Run(name, func(t *testing.T) {
			eachDelivery(t, func(t *testing.T, h host, delivery keys) {
				test(newRig(t, h, delivery, pair(500)...), set)
			}, harness.FluentBit)
		})
	}
}

// wantSaved checks that a restart asks only for what follows the last event.
func (r *rig) wantSaved() {
	r.t.Helper()
	l := r.ledgers[0]
	asked := len(l.Requests())
	p := r.start()
	p.Await("a request", func() bool { return len(l.Requests()) > asked })
	if after := afterOf(l.Requests()[asked]); after != l.Total() {
		r.t.Errorf("a restart goes on after event %d of %d", after, l.Total())
	}
}

// awaitIdle waits until every ledger has been asked for what follows its last event.
func (r *rig) awaitIdle(p *harness.Process) {
	r.t.Helper()
	for _, l := range r.ledgers {
		p.Await("the end of ledger "+l.Name, func() bool {
			requests := l.Requests()
			return len(requests) > 0 && afterOf(requests[len(requests)-1]) == l.Total()
		})
	}
}

func TestDroppingWholePages(t *testing.T) {
	eachStage(t, func(r *rig, set func(*rig, keys)) {
		set(r, lua("if math.floor((record.n - 1) / 100) % 2 == 0 then kept = nil end"))
		p := r.start()
		r.awaitIdle(p)
		p.Stop()
		if got := len(r.receiver.Records()); got != 400 || r.receiver.Repeats(r.ledgers...) > 0 {
			r.t.Errorf("%d records arrived, want 400 different ones", got)
		}
		r.wantSaved()
	})
}

func TestAddingRecords(t *testing.T) {
	eachStage(t, func(r *rig, set func(*rig, keys)) {
		set(r, lua("kept = {record, {added = true}}"))
		r.finishWithin(r.start(), 0)
		if got := len(r.receiver.Records()); got != 2000 {
			r.t.Errorf("%d records arrived, want 2000", got)
		}
		r.wantSaved()
	})
}

func TestOutageBehindAProcessorAndFilters(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(500)...)
		r.setProcessor(keys{"name": "content_modifier", "action": "insert", "key": "processed", "value": "yes"})
		r.Filters = []keys{
			{"name": "grep", "match": "*", "regex": "processed yes"},
			{"name": "modify", "match": "*", "add": "filtered yes"},
		}
		r.receiver.Set(401)
		p := r.start()
		p.AwaitLog(goingBack)
		r.receiver.Set(harness.Healthy)
		r.finish(p)
		if first := r.receiver.Records()[0]; first["filtered"] != "yes" {
			t.Errorf("got %v", first)
		}
	}, harness.FluentBit)
}

const unrouted = "no output matches this input's tag"

func TestATagThatMatchesNoOutputHoldsThePosition(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(500)...)
		r.Outputs = []keys{r.receiver.Output("b")}
		p := r.start()
		p.AwaitLog(":a]", unrouted)
		p.AwaitAll(r.receiver, r.ledgers[1])
		p.Stop()
		r.Outputs = []keys{r.receiver.Output("*")}
		r.finishWithin(r.start(), 0)
	}, bothHosts...)
}

// With one input and one output, Fluent Bit lists a route whatever the tag.
func TestTheOnlyOutputMissingTheOnlyTagHoldsThePosition(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 500})
		r.Outputs = []keys{r.receiver.Output("a.*")}
		p := r.start()
		p.AwaitLog(unrouted)
		p.Stop()
		r.Outputs = []keys{r.receiver.Output("a")}
		r.finishWithin(r.start(), 0)
	})
}

func TestRecordsThatAFilterDropsNeedNoOutput(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 500})
		r.setFilter(lua("kept = nil"))
		r.Outputs = []keys{r.receiver.Output("other")}
		p := r.start()
		r.awaitIdle(p)
		p.Stop()
		r.wantSaved()
	}, harness.FluentBit)
}

// routeIf gives the input one route, to the receiver, for the events up to a number.
func (r *rig) routeIf(last int) {
	r.t.Helper()
	if !r.host.AtLeast(r.t, 5, 1) {
		r.t.Skip("SKIPPED: conditional routes of a threaded input need Fluent Bit 5.1")
	}
	r.Inputs[0]["routes"] = keys{"logs": []keys{{
		"name": "audit", "to": keys{"outputs": []string{"archive"}},
		"condition": keys{"op": "and", "rules": []keys{{"field": "$n", "op": "lte", "value": last}}},
	}}}
	// With one input and one output, Fluent Bit ignores the routes.
	r.Outputs = []keys{r.receiver.Output("").With(keys{"alias": "archive", "match": nil}), {"name": "null", "match": "none"}}
}

func TestRecordsThatFitNoConditionalRouteHoldThePosition(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 500})
		r.routeIf(220)
		p := r.start()
		p.AwaitLog("no output takes some of them")
		p.Stop()
		r.routeIf(500)
		r.finish(r.start())
	}, harness.FluentBit)
}

func TestOutageOfAConditionalRoute(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 500})
		r.routeIf(500)
		r.receiver.Set(401)
		p := r.start()
		p.AwaitLog("output archive dropped them")
		r.receiver.Set(harness.Healthy)
		r.finish(p)
	}, harness.FluentBit)
}
