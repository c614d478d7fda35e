package e2e

import (
	"net/http"
	"testing"

	"http_loader/test/harness"
)

func rewrite(match, rule string) keys {
	return keys{"name": "rewrite_tag", "match": match, "rule": rule}
}

var multiline = keys{"name": "multiline", "match": "a", "multiline.parser": "java", "multiline.key_content": "pad", "flush_ms": 500}

// emitters are pipelines that pass the records of input a on as another input's, with the tags that they end with.
var emitters = map[string]struct {
	filters, processors []keys
	tags                string
}{
	"rewrite_tag": {filters: []keys{rewrite("a", "$ledger .* moved false")}, tags: "moved"},
	"a copy":      {filters: []keys{rewrite("a", "$ledger .* copy true")}, tags: "copy"},
	"a chain": {
		filters: []keys{rewrite("second.*", "$ledger .* third false"), rewrite("a", "$ledger .* second.$ledger false")},
		tags:    "third",
	},
	"a small limit": {filters: []keys{rewrite("a", "$ledger .* moved false").With(keys{"emitter_mem_buf_limit": "1m"})}, tags: "moved"},
	"a regex": {
		filters: []keys{rewrite("", "$ledger .* moved false").With(keys{"match": nil, "match_regex": "^[ab]$"})},
		tags:    "moved",
	},
	"multiline":                 {filters: []keys{multiline}, tags: "a"},
	"multiline and rewrite_tag": {filters: []keys{multiline, rewrite("a", "$ledger .* moved false")}, tags: "moved"},
	"rewrite_tag as processor":  {processors: []keys{rewrite("a", "$ledger .* moved false").With(keys{"match": nil})}, tags: "moved"},
	"multiline as processor":    {processors: []keys{multiline.With(keys{"match": nil})}, tags: "a"},
}

func eachEmitter(t *testing.T, extra keys, book harness.Book, test func(*rig)) {
	t.Parallel()
	for name, pipeline := range emitters {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, extra, book)
				r.Filters, r.Outputs = pipeline.filters, []keys{r.receiver.Output(pipeline.tags)}
				if pipeline.processors != nil {
					r.Inputs[0]["processors"] = keys{"logs": pipeline.processors}
				}
				test(r)
			}, harness.FluentBit)
		})
	}
}

// asFastAsItCan has a backlog read with no pause between its pages.
var asFastAsItCan = keys{"pull_interval": "{{if .Response.Body.more}}0s{{else}}500ms{{end}}"}

// The backlog is over twice an emitter's limit, and the output is slower than the API.
func TestABacklogThroughEmitters(t *testing.T) {
	eachEmitter(t, asFastAsItCan, harness.Book{Name: "a", Events: 6000, PageSize: 500, Padding: 4000}, func(r *rig) {
		r.receiver.SetDelay(slowAnswer)
		r.finishWithin(r.start(), 0)
	})
}

func TestLongBacklogThroughEmitters(t *testing.T) {
	harness.Long(t)
	eachEmitter(t, asFastAsItCan, harness.Book{Name: "a", Events: 60_000, PageSize: 1000, Padding: 1200}, func(r *rig) {
		p := r.start()
		p.Patience = longPatience
		r.finishWithin(p, 0)
	})
}

func TestAnOutageBehindEmitters(t *testing.T) {
	eachEmitter(t, nil, harness.Book{Name: "a", Events: harness.Endless, Padding: 10}, func(r *rig) {
		p := r.startFlowing()
		r.receiver.Set(http.StatusServiceUnavailable)
		p.AwaitLog(goingBack)
		r.receiver.Set(harness.Healthy)
		r.finish(p)
		r.wantNoLetters()
	})
}

// The last record of the ledger waits in a multiline filter for its timer.
func TestAKillBehindEmitters(t *testing.T) {
	eachEmitter(t, nil, harness.Book{Name: "a", Events: 120, Padding: 10}, func(r *rig) {
		r.receiver.Set(harness.Stalled)
		p := r.start()
		r.awaitIdle(p)
		awaitHarm(p, r.receiver, harness.Stalled)
		p.Kill()
		r.receiver.Set(harness.Healthy)
		r.finish(r.start())
	})
}

func TestThePositionMovesBehindEmitters(t *testing.T) {
	eachEmitter(t, nil, harness.Book{Name: "a", Events: 120, Padding: 10}, func(r *rig) {
		r.Inputs[0] = r.Inputs[0].With(keys{"stop": "{{not .Response.Body.more}}", "exit_on_stop": "true"})
		if status := r.start().Wait(); status != 0 || r.receiver.Missing(r.ledgers[0], 1) != 0 {
			r.t.Errorf("Fluent Bit ended with %d, when %d events had arrived", status, r.receiver.Arrived(r.ledgers[0]))
		}
		r.wantSaved()
	})
}

func TestInputsThatShareAnEmitter(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		books := pair(3000)
		for i := range books {
			books[i].PageSize, books[i].Padding = 500, 4000
		}
		r := newRig(t, h, delivery.With(asFastAsItCan), books...)
		r.Inputs = append(r.Inputs, keys{"name": "dummy", "tag": "b", "dummy": `{"ledger":"noise"}`, "rate": 50})
		r.Filters = []keys{rewrite("", "$ledger .* moved.$ledger false").With(keys{"match": nil, "match_regex": "^[ab]$"})}
		r.Outputs = []keys{r.receiver.Output("moved.a"), r.receiver.Output("moved.b")} // and none for the noise
		r.receiver.SetDelay(slowAnswer)
		r.finishWithin(r.start(), 0)
	}, harness.FluentBit)
}

func TestAnEmitterWithFilesystemStorage(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery.With(asFastAsItCan), harness.Book{Name: "a", Events: 6000, PageSize: 500, Padding: 4000})
		r.useFilesystem(t.TempDir())
		r.Filters = []keys{rewrite("a", "$ledger .* moved false").With(keys{"emitter_storage.type": "filesystem"})}
		r.Outputs = []keys{r.receiver.Output("moved")}
		r.receiver.SetDelay(slowAnswer)
		r.finishWithin(r.start(), 0)
	}, harness.FluentBit)
}

func TestRecordsWithNoOutputAfterARewriteHoldThePosition(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rule, match string }{
		"the new tag":                {"$ledger .* moved false", "a"},
		"those that are left":        {"$half yes moved false", "moved"},
		"those that have no copy":    {"$half yes moved true", "moved"},
		"neither of the two has one": {"$ledger .* moved true", "other"},
	} {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, harness.Book{Name: "a", Events: 300})
				half := lua(`if record.n % 2 == 0 then record.half = "yes" end`).With(keys{"match": "a"})
				r.Filters, r.Outputs = []keys{half, rewrite("a", c.rule)}, []keys{r.receiver.Output(c.match)}
				p := r.start()
				p.AwaitLog("no output takes some of them")
				p.Stop()
				r.Outputs = []keys{r.receiver.Output("*")}
				r.finish(r.start())
			}, harness.FluentBit)
		})
	}
}
