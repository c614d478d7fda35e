package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"http_loader/test/harness"
)

// Its records would be taken for the ledger's, and its cursor would skip the rest.
const poison = `{"next":9999,"items":[{"ledger":"a","n":9999},`

var badResponses = map[string]http.HandlerFunc{
	"500": func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, poison+"{}]}", http.StatusInternalServerError)
	},
	"reset":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	"half-json": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, poison) },
	"html":      func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") },
	"bottomless": func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, poison+strings.Repeat("[", 1<<20))
	},
	"cut-off": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "5000")
		_, _ = io.WriteString(w, poison+"{}]}")
	},
	"not-gzip": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, "\x1f\x8b"+poison)
	},
}

// answerAfter has a handler answer the requests for what follows an event.
func answerAfter(event int, handler http.HandlerFunc) harness.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if afterOf(r) == event {
			handler(w, r)
		}
		return afterOf(r) == event
	}
}

func TestABadResponseHoldsThePosition(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		var books []harness.Book
		for name := range badResponses {
			books = append(books, harness.Book{Name: name, Events: 120})
		}
		r := newRig(t, h, nil, books...)
		for _, l := range r.ledgers {
			l.SetFault(answerAfter(50, badResponses[l.Name]))
		}
		p := r.start()
		for _, l := range r.ledgers {
			p.AwaitLog("error]", ":"+l.Name+"]", "the position holds")
			l.SetFault(nil)
		}
		if r.finishWithin(p, 0); len(r.receiver.Records()) != 120*len(books) {
			t.Errorf("%d records arrived, want only the ledgers'", len(r.receiver.Records()))
		}
	})
}

func TestInputsFailAndResumeApart(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"data_dir": t.TempDir(), "alias": nil}, pair(220)...)
		r.Inputs[0]["pull_interval"], r.Inputs[1]["pull_interval"] = "100ms", "300ms"
		r.ledgers[0].SetFault(answerAfter(100, badResponses["500"]))
		p := r.start()
		p.AwaitLog(":http_loader.0]", "500")
		p.AwaitAll(r.receiver, r.ledgers[1])
		if p.Stop(); p.Logged(":http_loader.1]", "error") > 0 || r.receiver.Arrived(r.ledgers[0]) != 100 {
			t.Error("the failure did not stay with its input, at its page")
		}
		r.ledgers[0].SetFault(nil)
		r.add(30)
		r.finishWithin(r.start(), 0)
	})
}

// fixedInput returns a pipeline whose input reads the items of a handler.
func fixedInput(t *testing.T, receiver *harness.Receiver, query string, handler http.HandlerFunc) harness.Pipeline {
	return harness.Pipeline{Outputs: []keys{receiver.Output("*")}, Inputs: []keys{{
		"name": "http_loader", "url": harness.Serve(t, handler) + query, "records": ".items",
		"pull_interval": "200ms", "data_dir": t.TempDir(),
	}}}
}

func TestHugeIntegersKeepEveryDigit(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		const first, second = "1152922976252290817", "1152922976252290818"
		receiver := harness.NewReceiver(t)
		var caughtUp atomic.Int64
		pipeline := fixedInput(t, receiver, `/?from={{with .Response.Body}}{{add (jq ".next" .) 1 | toJson}}{{end}}`,
			func(w http.ResponseWriter, r *http.Request) {
				items := ""
				switch from := r.FormValue("from"); from {
				case "":
					items = `{"id":9007199254740993,"ts":1700000000,"min":-9223372036854775808,` +
						`"max":18446744073709551615,"over":123456789012345678901234567890}`
				case second:
					caughtUp.Add(1)
				default:
					t.Errorf("the cursor came back as %s", from)
				}
				fmt.Fprintf(w, `{"next":%s,"items":[%s]}`, first, items)
			})
		for range 2 {
			before := caughtUp.Load()
			p := h.Start(t, pipeline)
			p.Await("the cursor", func() bool { return caughtUp.Load() > before+1 })
			p.Stop()
		}
		want := []harness.Record{{
			"id": int64(9007199254740993), "ts": int64(1700000000), "min": int64(math.MinInt64),
			"max": uint64(math.MaxUint64), "over": "123456789012345678901234567890",
		}}
		if got := receiver.Records(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// Fluent Bit cannot read past a certain depth, from which a value is JSON text.
func TestDeeplyNestedEvents(t *testing.T) {
	t.Parallel()
	stages := map[string]func(*rig){
		"bare": func(*rig) {},
		"filtered": func(r *rig) {
			r.setProcessor(keys{"name": "content_modifier", "action": "insert", "key": "processed", "value": "yes"})
			r.setFilter(keys{"name": "modify", "add": "filtered yes"})
		},
	}
	for name, hosts := range map[string][]host{"bare": bothHosts, "filtered": {harness.FluentBit}} {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				const deepest = 200
				r := newRig(t, h, nil, harness.Book{Name: "a", Events: deepest})
				stages[name](r)
				r.ledgers[0].SetFault(answerAfter(0, func(w http.ResponseWriter, _ *http.Request) {
					items := make([]string, deepest)
					for i := range items {
						items[i] = fmt.Sprintf(`{"ledger":"a","n":%d,"in":%s7%s}`, i+1, strings.Repeat(`{"in":`, i), strings.Repeat("}", i))
					}
					fmt.Fprintf(w, `{"next":%d,"items":[%s]}`, deepest, strings.Join(items, ","))
				}))
				r.finishWithin(r.start(), 0)
				for _, record := range r.receiver.Records() {
					if depth, core := unwrap(t, record); int64(depth) != record["n"] || core != "7" {
						t.Errorf("event %d has %s at depth %d", record["n"], core, depth)
					}
				}
			}, hosts...)
		})
	}
}

// unwrap follows the key "in" to the end, also through JSON text.
func unwrap(t *testing.T, value any) (depth int, core string) {
	for {
		switch v := value.(type) {
		case harness.Record:
			value, depth = v["in"], depth+1
		case string:
			must(t, json.Unmarshal([]byte(v), &value))
		default:
			return depth, fmt.Sprint(v)
		}
	}
}
