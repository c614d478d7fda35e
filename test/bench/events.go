//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// A generator writes events, the same ones on every run.
type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

// Event n has a time within the nth stretch of eventSpacing from firstEventTime.
const eventSpacing = 50 * time.Millisecond

var firstEventTime = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// These lists hold JSON text.
var (
	actions = []string{
		`"session.start"`, `"session.end"`, `"mfa.challenge.verify"`, `"document.permission.change"`,
		`"group.membership.add"`, `"api_key.rotate"`, `"policy.rule.evaluate"`, `"report.export"`,
	}
	messages = []string{
		`"Signed in with a password and a security key"`,
		`"The sharing of \"Quarterly plan\" changed from private to the whole organisation"`,
		`"Rule 12 matched:\n\tnetwork is not trusted\n\tdevice is not managed"`,
		`"Exported C:\\Reports\\access-review.csv for the yearly audit"`,
		`"Zugriff auf „Verträge“ gewährt"`,
		`"A session was closed after 30 minutes without activity"`,
		`"Granted the role \u003cbilling-admin\u003e until the end of the month"`,
	}
	agents = []string{
		`"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"`,
		`"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"`,
		`"Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"`,
		`"example-sdk/4.2.1 (linux; amd64)"`,
	}
	places = []string{
		`"city":"Toronto","country":"CA"`, `"city":"São Paulo","country":"BR"`, `"city":"Nairobi","country":"KE"`,
		`"city":"Manchester","country":"GB"`, `"city":"東京","country":"JP"`, `"city":"Melbourne","country":"AU"`,
	}
	outcomes = []string{
		`{"result":"success","reason":null}`, `{"result":"success","reason":null}`,
		`{"result":"denied","reason":"the policy requires a managed device"}`,
	}
	roles       = []string{`["member"]`, `["member","auditor"]`, `["member","admin","billing"]`, `[]`}
	targetKinds = []string{"document", "group", "application", "api_key", "policy"}
	networks    = []string{"192.0.2", "198.51.100", "203.0.113"}
)

func (g generator) pick(options []string) string { return options[g.IntN(len(options))] }

func (g generator) timeOf(n int) string {
	since := time.Duration(n)*eventSpacing + time.Duration(g.Int64N(int64(eventSpacing)))
	return firstEventTime.Add(since).Format("2006-01-02T15:04:05.000Z")
}

// audit writes an event of about 1.2 KB. They vary in length and shape, and hold every JSON type,
// escapes, text beyond ASCII and integers beyond 2^53.
func (g generator) audit(w io.Writer, n int) {
	fmt.Fprintf(w, `{"id":"%08x-%016x","time":"%s","sequence":%d,"action":%s,"message":%s,"outcome":%s,`,
		n, g.Uint64(), g.timeOf(n), 1<<60+int64(n), g.pick(actions), g.pick(messages), g.pick(outcomes))

	user := g.IntN(5000)
	fmt.Fprintf(w, `"actor":{"id":"usr_%08d","type":"user","email":"user-%d@example.com","roles":%s,"mfa":%t,`+
		`"organisation":{"id":%d,"domain":"tenant-%d.example.com"}},`,
		user, user, g.pick(roles), g.IntN(4) > 0, 1000+user%20, user%20)

	fmt.Fprintf(w, `"client":{"ip":"%s.%d","port":%d,"user_agent":%s,"device":{"id":"%016x","managed":%t},`+
		`"location":{%s,"latitude":%.4f,"longitude":%.4f}},`,
		g.pick(networks), g.IntN(256), 1024+g.IntN(64000), g.pick(agents), g.Uint64(), g.IntN(2) > 0,
		g.pick(places), g.Float64()*180-90, g.Float64()*360-180)

	fmt.Fprintf(w, `"request":{"id":"%016x%016x","url":"https://app.example.com/api/v2/objects/%d?expand=owner&view=full",`+
		`"protocol":"HTTP/2","tls":"TLSv1.3","duration_ms":%d,"bytes":%d},"risk":{"score":%.2f,"reviewed":false},"targets":[`,
		g.Uint64(), g.Uint64(), g.IntN(1e7), g.IntN(900), g.IntN(1e6), g.Float64())
	g.list(w, 1+g.IntN(3), func(w io.Writer, i int) {
		kind := g.pick(targetKinds)
		fmt.Fprintf(w, `{"type":"%s","id":"%016x","name":"%s-%d","changes":{"version":{"from":%d,"to":%d}}}`,
			kind, g.Uint64(), kind, g.IntN(10000), i+1, i+2)
	})
	fmt.Fprint(w, "]}")
}
