package httpclient

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/test/servers"
)

func TestDefaultHeadersYieldToTheUsers(t *testing.T) {
	f := newFixture(t, serve(t, echo("User-Agent", "Accept-Encoding", "Content-Type", "Host"))).start()
	f.get("/", "Fluent-Bit HTTP Loader Plugin|gzip, zstd|-|"+f.Home.Host)
	f.expect(f.request("/", "{}"), 200, "Fluent-Bit HTTP Loader Plugin|gzip, zstd|application/json|"+f.Home.Host)
	f.expect(f.request("/", "a,b"), 200, "Fluent-Bit HTTP Loader Plugin|gzip, zstd|-|"+f.Home.Host)

	r := f.request("/", "{}")
	r.Header = http.Header{"user-agent": {"mine"}, "Accept-Encoding": {"identity"}, "Content-Type": {"text/x"}, "Host": {"api.test"}}
	before := r.Header.Clone()
	f.expect(r, 200, "mine|identity|text/x|api.test")
	equal(t, "the request's header", r.Header, before)
}

func TestUserinfoIsBasicAuth(t *testing.T) {
	plain, other := serve(t, echo("Authorization")), serve(t, echo("Authorization"))
	f := newFixture(t, strings.Replace(plain, "//", "//ann:old@", 1)).start()
	f.get(plain+"/next", "Basic YW5uOm9sZA==")
	f.get(strings.Replace(plain, "//", "//ann:new@", 1), "Basic YW5uOm5ldw==")
	f.get(plain+"/next", "Basic YW5uOm5ldw==")
	f.get("/?to="+other, "-")

	r := f.request("/", "")
	r.Header.Set("Authorization", "Token mine")
	f.expect(r, 200, "Token mine")
}

func TestKeepsConnectionsAlive(t *testing.T) {
	f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) { say(w, r.RemoteAddr) })).start()
	_, first, err := f.fetch(t.Context(), f.request("/", ""))
	must(t, err)
	f.get("/", first)
}

func TestErrorsShowNoQueryUserOrSecret(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	f := newFixture(t, strings.Replace(closed.URL, "//", "//ann:password@", 1)).start()
	f.Secrets.Add("key", canary)
	_ = f.fails(f.request("/v1/"+canary+"?sig=unknown", ""), "GET "+closed.URL+"/v1/***: dial tcp")
}

func TestNewNamesTheFaultyKey(t *testing.T) {
	ca := servers.NewCA(t)
	cert := ca.Issue(t, "client")
	for _, tc := range []struct {
		key string
		set func(f *fixture, c *Config)
	}{
		{"allowed_hosts", func(_ *fixture, c *Config) { c.AllowedHosts = []string{"*"} }},
		{"no_proxy", func(_ *fixture, c *Config) { c.NoProxy = []string{"10.0.0.0/99"} }},
		{"proxy", func(f *fixture, c *Config) { c.Proxy = f.text("ftp://u:" + canary + "@proxy.test") }},
		{"proxy", func(f *fixture, c *Config) { c.Proxy = f.text("http://u:" + canary + "/x@proxy.test") }},
		{"ca_cert", func(f *fixture, c *Config) { c.TLS.CA = f.text(canary) }},
		{"ca_cert_file", func(_ *fixture, c *Config) { c.TLS.CAFile = ca.File + ".gone" }},
		{"tls_cert", func(f *fixture, c *Config) { c.TLS.Cert, c.TLS.Key = f.text(cert.KeyPEM), f.text(cert.PEM) }},
		{"tls_key_file", func(_ *fixture, c *Config) { c.TLS.CertFile, c.TLS.KeyFile = cert.File, ca.KeyFile }},
		{"tls_key_file", func(_ *fixture, c *Config) { c.TLS.CertFile, c.TLS.KeyFile = cert.File, cert.KeyPEM+canary }},
		{"oauth2_token_url", func(f *fixture, _ *Config) { f.useOAuth2("login.test/token?key=" + canary) }},
		{"oauth2_endpoint_params", func(f *fixture, _ *Config) {
			f.useOAuth2("https://login.test")
			f.signIn("oauth2_endpoint_params", "key=%zz"+canary)
		}},
		{"auth_cookie_url", func(f *fixture, _ *Config) { f.signIn("auth_cookie_url", "/login") }},
		{"auth_cookie_header", func(f *fixture, _ *Config) {
			f.signIn("auth_cookie_url", "https://login.test", "auth_cookie_header", canary)
		}},
		{"auth_cookie_method", func(f *fixture, _ *Config) {
			f.signIn("auth_cookie_url", "https://login.test", "auth_cookie_method", "GET IT")
		}},
	} {
		f := newFixture(t, "https://api.test")
		tc.set(f, &f.Config)
		_, err := New(f.Options)
		if e, ok := errors.AsType[*config.Error](err); !ok || e.Key != tc.key || strings.Contains(e.Error(), canary) {
			t.Errorf("got %v, want an error of key %s that quotes no secret", err, tc.key)
		}
	}
}

func TestParseHeader(t *testing.T) {
	header, err := httpx.ParseHeader("\r\n  accept: a/b\r\n\nX-Time:12:30 \n\tAccept : c/d\nX-Empty:\n")
	must(t, err)
	equal(t, "header", header, http.Header{"Accept": {"a/b", "c/d"}, "X-Time": {"12:30"}, "X-Empty": {""}})

	for text, want := range map[string]string{
		"A: b\n" + canary:           "line 2 is not of the form `Name: value`",
		"Bearer " + canary + ": x":  "line 1 is not of the form `Name: value`",
		": b":                       "line 1 is not of the form `Name: value`",
		"\n\nA: " + canary + "\rB:": "line 3 has a control character in its value",
	} {
		if _, err := httpx.ParseHeader(text); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://u:p@API.Test/x?y": "https://api.test:443",
		"http://api.test":          "http://api.test:80",
		"http://[::1]:8080/":       "http://[::1]:8080",
	} {
		equal(t, text, httpx.Origin(mustURL(t, text)), want)
	}
}
