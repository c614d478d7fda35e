package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

const canary = "canary-5f0c1d2e"

// A fixture is a Client in the making. Tests set its Options, and then call start.
type fixture struct {
	Options
	*Client
	t          testing.TB
	secretsDir string
	logged     bytes.Buffer
	authKeys   []string
}

func newFixture(t testing.TB, home string) *fixture {
	f := &fixture{t: t, secretsDir: t.TempDir()}
	f.Home = mustURL(t, home)
	f.Secrets = secret.NewSet(f.secretsDir)
	f.Log = slog.New(slog.NewTextHandler(&f.logged, nil))
	return f
}

func (f *fixture) text(raw string) secret.Text { return f.Secrets.Text(raw) }

func (f *fixture) setSecret(name, value string) {
	must(f.t, os.WriteFile(filepath.Join(f.secretsDir, name), []byte(value), 0o600))
}

// configure reads keys as an input's config is read. They are given as name, value, name, value.
func (f *fixture) configure(keys ...string) *fixture {
	f.t.Helper()
	must(f.t, f.parse(keys...))
	return f
}

// signIn adds keys for signing in, and leaves the rest of the Config as it is.
func (f *fixture) signIn(keys ...string) {
	f.t.Helper()
	rest := f.Config
	f.authKeys = append(f.authKeys, keys...)
	rest.Auth = f.configure(f.authKeys...).Config.Auth
	f.Config = rest
}

func (f *fixture) parse(keys ...string) error {
	var in config.Input
	for pair := range slices.Chunk(append(keys, "secrets_dir", f.secretsDir, "no_proxy", "*"), 2) {
		in.Properties = append(in.Properties, config.Property{Key: pair[0], Value: pair[1]})
	}
	c, err := parse(in, f.Log)
	if err == nil {
		f.Config, f.Secrets = c.Config, c.Secrets
	}
	return err
}

// clientKeys is the schema of an input that has only a client.
type clientKeys struct {
	config.Common
	Config
}

func (c *clientKeys) Finish(p *config.Parser) error { return c.Check(p) }

func parse(in config.Input, log *slog.Logger) (*clientKeys, error) {
	return config.Parse(in, log, func() *clientKeys { return new(clientKeys) })
}

func (f *fixture) start() *fixture {
	f.t.Helper()
	var err error
	f.Client, err = New(f.Options)
	must(f.t, err)
	f.t.Cleanup(f.Close)
	return f
}

// request returns a request for a URL, which may be relative to home. It is a POST if it has a body.
func (f *fixture) request(ref, body string) *Request {
	r := &Request{Method: http.MethodGet, URL: f.Home.ResolveReference(mustURL(f.t, ref)), Header: http.Header{}}
	if body != "" {
		r.Method, r.Body = http.MethodPost, []byte(body)
	}
	return r
}

func (f *fixture) fetch(ctx context.Context, r *Request) (status int, body string, err error) {
	resp, err := f.Do(ctx, r)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(content), err
}

// expect sends r and checks the response.
func (f *fixture) expect(r *Request, status int, body string) {
	f.t.Helper()
	gotStatus, gotBody, err := f.fetch(f.t.Context(), r)
	if err != nil || gotStatus != status || gotBody != body {
		f.t.Errorf("%s: got %d %.200q, %v; want %d %.200q", r.URL, gotStatus, gotBody, err, status, body)
	}
}

// get checks that a GET is answered with 200 and body.
func (f *fixture) get(ref, body string) {
	f.t.Helper()
	f.expect(f.request(ref, ""), http.StatusOK, body)
}

// fails sends r, and checks that the error says want and shows neither the canary nor a query.
func (f *fixture) fails(r *Request, want string) error {
	f.t.Helper()
	_, _, err := f.fetch(f.t.Context(), r)
	if err == nil || !strings.Contains(err.Error(), want) {
		f.t.Fatalf("%s: got the error %v, want one with %q", r.URL, err, want)
	}
	if strings.Contains(err.Error(), canary) || strings.ContainsAny(err.Error(), "?@\n") {
		f.t.Errorf("the error shows too much: %v", err)
	}
	return err
}

func (f *fixture) useOAuth2(tokenURL string) {
	f.setSecret("client", canary)
	f.signIn("oauth2_token_url", tokenURL, "oauth2_client_id", "app", "oauth2_client_secret", "{{secrets.client}}")
}

// inMemory runs a test on a fake clock, with a handler for every host. Home is http://api.test.
func inMemory(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "http://api.test")
		f.serveInMemory(handler)
		test(t, f)
	})
}

// serveInMemory answers for every host name over pipes, on which time can be faked.
func (f *fixture) serveInMemory(handler http.HandlerFunc) {
	l := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &httptest.Server{Listener: l, Config: &http.Server{Handler: handler}}
	server.Start()
	f.t.Cleanup(server.Close)
	f.Dial = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		select {
		case l.conns <- far:
			return near, nil
		case <-l.closed: // the transport goes on with a dial whose request has found another connection
			return nil, net.ErrClosed
		}
	}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echo answers with the named headers, separated by |. A request with ?to= is redirected there.
func echo(names ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		r.Header.Set("Host", r.Host)
		values := make([]string, len(names))
		for i, name := range names {
			values[i] = cmp.Or(r.Header.Get(name), "-")
		}
		say(w, strings.Join(values, "|"))
	}
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return string(body)
}

func mustURL(t testing.TB, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	must(t, err)
	return u
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
