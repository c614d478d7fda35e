package script

import (
	"fmt"
	"strings"
	"testing"
)

// auditPage returns a page of events of 1.2 KB, each with 50 values on three levels.
func auditPage(count int) []byte {
	events := make([]string, count)
	for n := range events {
		var details []string
		for i := range 9 {
			details = append(details, fmt.Sprintf(`"detail_%d":{"id":"%016x","name":"object \"%d\" of the tenant","size":%d,"shared":false,"tags":["a"]}`, i, n*i, n, n*i))
		}
		events[n] = fmt.Sprintf(`{"id":"%024x","time":"2025-01-01T00:00:00.000Z","sequence":%d,"action":"document.permission.change",`+
			`"actor":"user-%d@example.com",%s}`, n, 1<<60+n, n, strings.Join(details, ","))
	}
	return []byte(`{"data":{"events":[` + strings.Join(events, ",") + `]}}`)
}

// BenchmarkParseResponse goes from the text of a page to the JSON of its events.
func BenchmarkParseResponse(b *testing.B) {
	const count = 1000
	page := auditPage(count)
	for _, c := range []struct{ name, event string }{
		{"untouched", "e"},
		{"one member added", "(e.tenant = 'acme', e)"},
		{"copied", "{...e, tenant: 'acme'}"},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := load(b, "function parseResponse(ctx, r) { return r.body.data.events.map(e => ({ts: e.time, source: ctx.sourceId, "+
				"meta: {id: e.id}, event: "+c.event+"})) }")
			b.SetBytes(int64(len(page)))
			for b.Loop() {
				if events, err := p.ParseResponse(b.Context(), Context{}, NewResponse(200, nil, page)); len(events) != count {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric(float64(len(page)/count), "B/event")
		})
	}
}

// BenchmarkCall is what any call costs.
func BenchmarkCall(b *testing.B) {
	p := load(b, "function buildRequest(ctx) { return {query: {after: ctx.state.after}} }")
	for b.Loop() {
		if _, err := p.BuildRequest(b.Context(), Context{}); err != nil {
			b.Fatal(err)
		}
	}
}
