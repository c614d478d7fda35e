package e2e

import (
	"fmt"
	"strings"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// eventsOf returns a ledger's events as a JSON array, for another server to serve.
func eventsOf(l *harness.Ledger) string {
	events := make([]string, l.Total())
	for i := range events {
		events[i] = fmt.Sprintf(`{"id":%d,"ledger":%q,"n":%[1]d}`, i+1, l.Name)
	}
	return "[" + strings.Join(events, ",") + "]"
}

func TestJSONServer(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"records": ".", "pull_interval": "50ms"}, pair(95)...)
		api := servers.JSONServer(t, fmt.Appendf(nil, `{"a":%s,"b":%s}`, eventsOf(r.ledgers[0]), eventsOf(r.ledgers[1])))
		r.Inputs[0] = r.Inputs[0].With(keys{
			"url":  api.URL + "/a?_limit=10&_page={{add .Index 1}}",
			"stop": "{{empty .Response.Body}}",
		})
		r.Inputs[1] = r.Inputs[1].With(keys{
			"url":  "{{with nextLink .Response.Header}}{{.}}{{else}}" + api.URL + "/b?_limit=10&_page=1{{end}}",
			"stop": "{{not (nextLink .Response.Header)}}",
		})
		r.finishWithin(r.start(), 0)
	})
}

// apacheRig has an input for each name, which reads its events once from the file of that name.
func apacheRig(t *testing.T, h host, names ...string) (*rig, *servers.ApacheServer) {
	var books []harness.Book
	for _, name := range names {
		books = append(books, harness.Book{Name: name, Events: 40})
	}
	r, files := newRig(t, h, keys{"records": ".", "stop": "true"}, books...), map[string]string{}
	for _, l := range r.ledgers {
		files[l.Name] = eventsOf(l)
	}
	return r, servers.Apache(t, files)
}

func TestApache(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r, apache := apacheRig(t, h, "files", "inline", "digest")
		for i, more := range []keys{
			{"url": apache.TLSURL + "/files", "ca_cert_file": apache.CA.File, "tls_cert_file": apache.Client.File, "tls_key_file": apache.Client.KeyFile},
			{"url": apache.TLSURL + "/inline", "ca_cert": apache.CA.PEM, "tls_cert": apache.Client.PEM, "tls_key": apache.Client.KeyPEM},
			{"url": apache.DigestURL + "/digest", "auth_digest_username": servers.User, "auth_digest_password": servers.Password},
		} {
			r.Inputs[i] = r.Inputs[i].With(more)
		}
		r.Inputs = append(r.Inputs, r.Inputs[0].With(keys{"alias": "anonymous", "tls_cert_file": nil, "tls_key_file": nil}))
		p := r.start()
		p.AwaitLog(":anonymous]", "the position holds")
		r.finishWithin(p, 0)
	})
}

func TestTinyproxy(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		proxy := servers.Tinyproxy(t)
		r, apache := apacheRig(t, h, "plain", "tunnel")
		r.Inputs[0] = r.Inputs[0].With(keys{"proxy": proxy.URL, "url": apache.URL + "/plain"})
		r.Inputs[1] = r.Inputs[1].With(keys{
			"proxy": proxy.URL, "url": apache.TLSURL + "/tunnel",
			"ca_cert_file": apache.CA.File, "tls_cert_file": apache.Client.File, "tls_key_file": apache.Client.KeyFile,
		})
		r.finishWithin(r.start(), 0)
		if log := proxy.Log(); !strings.Contains(log, "GET "+apache.URL+"/plain") || !strings.Contains(log, "CONNECT ") {
			t.Errorf("the proxy saw:\n%s", log)
		}
	})
}
