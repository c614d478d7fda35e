package httpclient

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"http_loader/test/servers"
)

func serveTLS(t *testing.T, ca *servers.Cert, c *tls.Config, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	c.Certificates = []tls.Certificate{ca.Issue(t, "localhost").TLS}
	server.TLS, server.EnableHTTP2 = c, c.NextProtos == nil
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestRotatedCertificatesAreUsedAtOnce(t *testing.T) {
	ca := servers.NewCA(t)
	f := newFixture(t, serveTLS(t, ca, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, func(w http.ResponseWriter, r *http.Request) {
		say(w, r.Proto+" "+r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	trusted, first, second := servers.NewCA(t), ca.Issue(t, "first"), ca.Issue(t, "second")
	f.Config.TLS.CAFile, f.Config.TLS.CertFile, f.Config.TLS.KeyFile = trusted.File, first.File, first.KeyFile
	_ = f.start().fails(f.request("/", ""), "certificate signed by unknown authority")

	must(t, os.Rename(ca.File, trusted.File))
	f.get("/", "HTTP/2.0 first")
	must(t, os.Rename(second.File, first.File))
	_ = f.fails(f.request("/", ""), "key tls_key_file: not the unencrypted key of tls_cert_file")
	must(t, os.Rename(second.KeyFile, first.KeyFile))
	f.get("/", "HTTP/2.0 second")
	equal(t, "audit lines", strings.Count(f.logged.String(), "audit: tls_key_file "), 2)
}

func TestOldTLSIsRefused(t *testing.T) {
	ca := servers.NewCA(t)
	f := newFixture(t, serveTLS(t, ca, &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}, echo()))
	f.Config.TLS.CAFile = ca.File
	_ = f.start().fails(f.request("/", ""), "protocol version")
}

func TestTLSMinVersion(t *testing.T) {
	ca := servers.NewCA(t)
	old, recent := serveTLS(t, ca, &tls.Config{MaxVersion: tls.VersionTLS12}, echo()), serveTLS(t, ca, &tls.Config{}, echo())
	newFixture(t, old).configure("ca_cert_file", ca.File).start().get("/", "")
	f := newFixture(t, recent).configure("ca_cert_file", ca.File, "tls_min_version", "1.3").start()
	f.get("/", "")
	_ = f.fails(f.request(old, ""), "protocol version")
}

// The system's roots are read once in a process, so the test runs in one of its own.
func TestCAOnlyLeavesOutTheSystemsRoots(t *testing.T) {
	public := os.Getenv("PUBLIC_SERVER")
	if public == "" {
		system := servers.NewCA(t)
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SSL_CERT_FILE="+system.File, "PUBLIC_SERVER="+serveTLS(t, system, &tls.Config{}, echo()))
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	ca := servers.NewCA(t)
	private := serveTLS(t, ca, &tls.Config{}, echo())
	newFixture(t, public).configure("ca_cert_file", ca.File).start().get("/", "")
	f := newFixture(t, private).configure("ca_cert_file", ca.File, "ca_only", "on").start()
	f.get("/", "")
	_ = f.fails(f.request(public, ""), "certificate signed by unknown authority")
}

func TestCredentialsNeverGoDownToHTTP(t *testing.T) {
	ca, plain := servers.NewCA(t), serve(t, echo("Authorization"))
	f := newFixture(t, serveTLS(t, ca, &tls.Config{}, echo("Authorization")))
	f.useOAuth2(serveTLS(t, ca, &tls.Config{}, func(w http.ResponseWriter, _ *http.Request) { say(w, `{"access_token":"t0ken"}`) }))
	f.Config.TLS.CA, f.Config.AllowedHosts = f.text(ca.PEM), []string{"127.0.0.1"}
	f.start().get("/", "Bearer t0ken")
	f.get(plain, "-")
	f.get("/?to="+plain, "-")
	equal(t, "warnings", strings.Count(f.logged.String(), "never go from https down to http"), 1)
}

func TestNoGoroutineOutlivesClose(t *testing.T) {
	ca := servers.NewCA(t)
	f := newFixture(t, serveTLS(t, ca, &tls.Config{}, slowAPI))
	f.Config.TLS.CAFile = ca.File
	before := runtime.NumGoroutine()
	ctx, cancel := context.WithCancel(t.Context())
	resp, err := f.start().Do(ctx, f.request("/stall", ""))
	must(t, err)
	cancel()
	resp.Body.Close()
	f.Close()
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, and %d before", runtime.NumGoroutine(), before)
		}
	}
}
