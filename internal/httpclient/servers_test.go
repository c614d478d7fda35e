package httpclient

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"http_loader/test/servers"
)

var manyEvents = strings.Repeat(events, 2000)

func TestApache(t *testing.T) {
	apache := servers.Apache(t, map[string]string{"events": manyEvents})

	t.Run("mutual TLS, HTTP/2 and gzip", func(t *testing.T) {
		f := newFixture(t, apache.TLSURL)
		f.Config.TLS = TLS{CA: f.text(apache.CA.PEM), Cert: f.text(apache.Client.PEM), Key: f.text(apache.Client.KeyPEM)}
		resp, err := f.start().Do(t.Context(), f.request("/events", ""))
		must(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "protocol, decoded, whole", []any{resp.Proto, resp.Uncompressed, string(body) == manyEvents}, []any{"HTTP/2.0", true, true})
	})
	t.Run("no client certificate", func(t *testing.T) {
		f := newFixture(t, apache.TLSURL)
		f.Config.TLS.CAFile = apache.CA.File
		_ = f.start().fails(f.request("/events", ""), "GET "+apache.TLSURL+"/events: ") // an alert or a reset, whichever comes first
	})
	t.Run("digest", func(t *testing.T) {
		f := newFixture(t, apache.DigestURL)
		f.setSecret("password", "wrong")
		f.signIn("auth_digest_username", servers.User, "auth_digest_password", "{{secrets.password}}")
		status, _, err := f.start().fetch(t.Context(), f.request("/events", ""))
		must(t, err)
		equal(t, "status for a wrong password", status, 401)

		f.setSecret("password", servers.Password)
		f.expect(f.request("/events?since=a%20b", `{"limit":5}`), 200, manyEvents)
		together(4, func() { f.get("/events", manyEvents) })
	})
}

func TestTinyproxy(t *testing.T) {
	proxy := servers.Tinyproxy(t)
	apache := servers.Apache(t, map[string]string{"events": manyEvents, "token": `{"access_token":"t0ken"}`})
	closed := httptest.NewServer(nil)
	closed.Close()
	through := func(list string) *fixture {
		f := newFixture(t, apache.URL)
		f.Config.Proxy = f.text(list)
		f.Config.TLS = TLS{CAFile: apache.CA.File, CertFile: apache.Client.File, KeyFile: apache.Client.KeyFile}
		return f
	}

	f := through(closed.URL + "," + proxy.URL)
	f.useOAuth2(apache.TLSURL + "/token")
	f.start().get("/events?via=proxy", manyEvents)
	for _, line := range []string{"CONNECT " + mustURL(t, apache.TLSURL).Host, "GET " + apache.URL + "/events?via=proxy"} {
		equal(t, "times in the proxy's log: "+line, strings.Count(proxy.Log(), line), 1)
	}

	f = through(proxy.Addr).start()
	_ = f.fails(f.request("/events", ""), "proxy http://"+proxy.Addr+": refused with status 407")
	f = through(servers.User + ":" + canary + "@" + proxy.Addr).start()
	_ = f.fails(f.request(apache.TLSURL, ""), "proxy http://"+proxy.Addr+": refused with status 40")

	f = through(proxy.URL)
	f.Config.NoProxy = []string{"127.0.0.0/8"}
	f.start().get("/events?via=direct", manyEvents)
	equal(t, "an exempt request is in the proxy's log", strings.Contains(proxy.Log(), "via=direct"), false)
}

func TestJSONServer(t *testing.T) {
	f := newFixture(t, servers.JSONServer(t, []byte(`{"events":[{"id":1}]}`)).URL).start()
	f.expect(f.request("/events", `{"action":"login"}`), 201, "{\n  \"action\": \"login\",\n  \"id\": 2\n}")
}
