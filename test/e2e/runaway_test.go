package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"http_loader/test/harness"
)

// A runaway is the keys of a source that would never finish with its first response, and what its error says.
type runaway struct {
	keys       keys
	key, bound string
}

// checkRunaways runs them all at once, beside a ledger. Their API would give each of them an event.
func checkRunaways(t *testing.T, h host, runaways map[string]runaway) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"events": [{"id": 1}]}`)
	}))
	t.Cleanup(api.Close)
	r := newRig(t, h, nil, harness.Book{Name: "healthy", Events: 100})
	for name, source := range runaways {
		input := keys{"name": "http_loader", "alias": name, "tag": name, "data_dir": t.TempDir(), "url": api.URL, "pull_interval": "1h"}
		r.Inputs = append(r.Inputs, input.With(source.keys))
	}
	p := r.start()
	for name, source := range runaways {
		r.add(100)
		p.AwaitLog("error]", ":"+name+"]", "key "+source.key+":", source.bound, "the position holds")
	}
	r.add(100)
	total := r.awaitEnd(p)
	peak := p.PeakRSS() >> 20
	t.Logf("measured: a peak of %d MiB", peak)
	if peak > 1500 {
		t.Errorf("the host took %d MiB", peak)
	}
	p.Stop()
	if got := len(r.receiver.Records()); got != total || p.Logged(":healthy]", "error") > 0 {
		t.Errorf("%d records arrived, want the %d of the healthy input, and no error from it", got, total)
	}
}

func hook(t *testing.T, statements string) keys {
	return keys{"script": writeFile(t, "hooks.js", "function parseResponse() { "+statements+" }")}
}

func TestASourceThatFillsTheMemoryFailsAlone(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		const bound, huge = "more than 192 MiB of memory", `"x" * 2e9`
		hoarding := hook(t, "for (const all = [];;) all.push('x'.repeat(1e6))").With(keys{"script_timeout": "1h"})
		checkRunaways(t, h, map[string]runaway{
			// On a busy machine, the time of this one is up first.
			"query":    {keys{"records": ".events[] | [recurse(.parent)]"}, "records", "it was stopped"},
			"id":       {keys{"records": ".events", "id_path": huge}, "id_path", bound},
			"time":     {keys{"records": ".events", "time_path": huge}, "time_path", bound},
			"fault":    {keys{"records": ".events", "error_path": huge, "error_action": `"skip"`}, "error_path", bound},
			"action":   {keys{"records": ".events", "error_action": huge}, "error_action", bound},
			"template": {keys{"out": `{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}`}, "out", bound},
			"repeat":   {hook(t, "'x'.repeat(4e9)"), "script", bound},
			"hoard":    {hoarding, "script", bound},
		})
	})
}

func TestASourceThatSpinsFailsAlone(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		const bound = "after 10s, which is its time limit"
		checkRunaways(t, h, map[string]runaway{
			"query":    {keys{"records": "last(repeat(1))"}, "records", bound},
			"template": {keys{"out": "{{range 99999999999}}{{end}}"}, "out", bound},
			"hook":     {hook(t, "for (;;);").With(keys{"script_timeout": "1s"}), "script", "after 1s, which is script_timeout"},
		})
	})
}

// The match itself goes on after its call has been given up, and the source cannot run its hooks until it ends.
func TestLongARegularExpressionThatBacktracksEnds(t *testing.T) {
	harness.Long(t)
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 10})
		r.Inputs[0] = r.Inputs[0].With(keys{"records": nil, "script_timeout": "1s", "script": writeFile(t, "hooks.js", `
			function parseResponse(ctx, {body}) {
				/^(\w+\s?)*$/.test(body.text ?? "");
				return body.items.map((event) => ({event}));
			}`)})
		r.ledgers[0].SetFault(answerAfter(0, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"text": "a_word_that_is_long_enough_to_be_split_in_too_many_ways!", "items": []}`)
		}))
		p := r.start()
		p.AwaitLog("key script:", "after 1s")
		r.ledgers[0].SetFault(nil)
		r.finish(p)
	})
}
