package admin

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"http_loader/internal/source"
	"http_loader/internal/source/kinds"

	"http_loader/internal/admin"
	"http_loader/internal/config"
	"http_loader/internal/engine"
	"http_loader/internal/secret"
	"http_loader/test/rig"
	"http_loader/test/servers"
)

var (
	public  = []string{"GET /", "GET /page.js", "GET /page.css", "GET /icon.svg", "GET /healthz", "GET /readyz", "GET /startupz"}
	private = []string{
		"GET " + sources, "GET /metrics", "POST /api/v1/reload", "GET " + sources + "/a", "GET " + sources + "/a/state",
		"PUT " + sources + "/a/state", "GET " + sources + "/a/export", "POST " + sources + "/a/import",
		"POST " + sources + "/a/reset", "POST " + sources + "/a/poll", "POST " + sources + "/a/pause", "POST " + sources + "/a/resume",
		"GET " + sources + "/a/config",
	}
)

func TestTheTokenGuardsAllThatHoldsData(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 3)
		d.start("a", keys)
		d.Secret("admin", "first-token")
		d.token = secret.NewSet(d.SecretsDir).Text("{{secrets.admin}}")
		for _, line := range public {
			d.want(http.StatusOK, line, "")
		}
		for _, line := range private {
			for _, given := range []string{"", "Bearer", "Bearer ", "Bearer first", "Basic first-token", "first-token"} {
				d.want(http.StatusUnauthorized, line, "", "Authorization", given)
			}
		}
		d.Equal(len(d.Requests()), 1)
		d.want(http.StatusOK, "GET "+sources, "", "Authorization", "bearer first-token", "Host", "logs.test")
		d.want(http.StatusForbidden, "GET "+sources, "", "Authorization", "Bearer first-token", "Origin", "http://other.test")

		d.Secret("admin", "second-token")
		d.want(http.StatusUnauthorized, "GET "+sources, "", "Authorization", "Bearer first-token")
		d.want(http.StatusOK, "GET "+sources, "", "Authorization", "Bearer second-token")
		d.Secret("admin", "")
		d.want(http.StatusUnauthorized, "GET "+sources, "", "Authorization", "Bearer ")
	})
}

func TestOtherSitesAreRefused(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 3)
		d.start("a", keys)
		for _, header := range [][]string{
			{"Origin", "http://other.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:3000"},
			{"Host", "other.test:2021"}, {"Host", "127.0.0.1.other.test"}, {"Host", "other.test", "Sec-Fetch-Site", "same-origin"},
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		} {
			for _, line := range private {
				d.want(http.StatusForbidden, line, "", header...)
			}
		}
		d.Equal(len(d.Requests()), 1)
		for _, header := range [][]string{
			{"Origin", "http://127.0.0.1:2021"}, {"Host", "localhost:9"}, {"Host", "[::1]:2021"},
			{"Origin", "https://proxy.test", "Sec-Fetch-Site", "same-origin"},
		} {
			d.want(http.StatusOK, "GET "+sources, "", header...)
		}
		d.want(http.StatusOK, "GET /", "", "Sec-Fetch-Site", "cross-site")
		d.contains(d.call("GET /", "").Header().Get("Content-Security-Policy"), "default-src 'self'", "frame-ancestors 'none'")
	})
}

func TestMistakenRequests(t *testing.T) {
	run(t, func(d *desk) {
		d.contains(d.get(sources), `"sources":[]`)
		_, keys := d.feed("api.test", 3)
		d.start("a/b c", keys)
		d.Equal(d.summary("a%2Fb%20c").Name, "a/b c")
		d.contains(d.want(http.StatusNotFound, "POST "+sources+"/x/poll", ""), "no source named")
		d.want(http.StatusMethodNotAllowed, "GET "+sources+"/a%2Fb%20c/reset", "")
		d.want(http.StatusNotFound, "GET /page/", "")
	})
}

func TestReload(t *testing.T) {
	run(t, func(d *desk) {
		d.contains(d.want(http.StatusNotImplemented, "POST /api/v1/reload", ""), "SIGHUP")
		d.hub.Reload = func() error { return errors.New("line 3 is wrong") }
		d.contains(d.want(http.StatusBadRequest, "POST /api/v1/reload", ""), "line 3")
		d.hub.Reload = func() error { return nil }
		d.want(http.StatusAccepted, "POST /api/v1/reload", "")
	})
}

var quiet = slog.New(slog.DiscardHandler)

func parse(t *testing.T, keys rig.Keys) (*source.Config, error) {
	in := config.Input{Name: "a"}
	for key, value := range keys.With(rig.Keys{"url": "http://127.0.0.1/", "data_dir": t.TempDir()}) {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	return kinds.Parse(in, quiet)
}

func TestOnlyATokenOpensMoreThanLoopback(t *testing.T) {
	for _, c := range []struct{ listen, token, want string }{
		{"2021", "", "127.0.0.1:2021"}, {":2021", "", "127.0.0.1:2021"}, {"LocalHost:2021", "", "127.0.0.1:2021"},
		{"[::1]:2021", "", "[::1]:2021"}, {"2021", "sesame", ":2021"}, {"0.0.0.0:2021", "sesame", "0.0.0.0:2021"},
		{"0.0.0.0:2021", "", "needs admin_token"}, {"[::]:2021", "", "needs admin_token"}, {"logs.test:2021", "", "needs admin_token"},
		{"127.0.0.1", "", "not an address"}, {"http://127.0.0.1:2021", "", "not an address"}, {":65536", "", "not an address"},
		{"", "sesame", "needs admin_listen"},
	} {
		source, err := parse(t, rig.Keys{"admin_listen": c.listen, "admin_token": c.token})
		if err == nil && source.Admin.Listen != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got the error %v, or another address", c, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestInputsShareAListenerUntilTheLastIsGone(t *testing.T) {
	address := servers.FreeAddress(t)
	open := func(token string) *engine.Source {
		c, err := parse(t, rig.Keys{"admin_listen": address, "admin_token": token})
		must(t, err)
		source, err := engine.Open(t.Context(), engine.Options{Config: c, Log: quiet})
		must(t, err)
		t.Cleanup(func() { _ = source.Close() })
		return source
	}
	var hub, rival admin.Hub
	first, second := open(""), open("")
	for range 50 { // each round needs the address to be free at once
		remove, err := hub.Add(first, quiet)
		must(t, err)
		remove()
	}
	removeFirst, err := hub.Add(first, quiet)
	must(t, err)
	removeSecond, err := hub.Add(second, quiet)
	must(t, err)
	defer removeSecond()
	if _, err := hub.Add(open("sesame"), quiet); err == nil || !strings.Contains(err.Error(), "admin_token") {
		t.Errorf("another token gave %v", err)
	}
	if _, err := rival.Add(first, quiet); err == nil || !strings.Contains(err.Error(), "admin_listen") {
		t.Errorf("an address in use gave %v", err)
	}
	removeFirst()
	removeFirst()
	response, err := http.Get("http://" + address + "/healthz")
	must(t, err)
	must(t, response.Body.Close())
	if n := len(hub.Sources()); n != 1 {
		t.Errorf("%d sources are left, want 1", n)
	}
}
