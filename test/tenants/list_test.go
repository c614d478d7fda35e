package tenants

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"http_loader/test/harness"
)

func TestTheFileIsFollowed(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, 100, "a", "b", "c")
		a, b, c := r.ledgers[0], r.ledgers[1], r.ledgers[2]
		r.list(elements(a, b)...)
		p := r.start()
		p.AwaitAll(r.receiver, a, b)

		// A list that cannot be read, and an edit with a fault, end nothing.
		replace(t, r.file, "- alias: [")
		p.AwaitLog("the sources stay as they were")
		r.list(element(a).With(keys{"recods": "."}), element(b))
		p.AwaitLog("shop/a]", "did you mean records", "old keys")
		a.Add(50)
		p.AwaitAll(r.receiver, a)

		r.list()
		p.AwaitLog("sources: 0,")
		b.Add(50)
		r.list(elements(c, b, a)...)
		r.finish(p)
		for _, l := range r.ledgers {
			starts := 0
			for _, request := range l.Requests() {
				if request.URL.Query().Get("after") == "0" {
					starts++
				}
			}
			if starts != 1 {
				t.Errorf("%s was read from its start %d times", l.Name, starts)
			}
		}
	})
}

func TestATenantFailsAlone(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, 100, "good", "secretless", "hanging", "denied")
		good, secretless, hanging, denied := r.ledgers[0], r.ledgers[1], r.ledgers[2], r.ledgers[3]
		hanging.SetFault(func(_ http.ResponseWriter, request *http.Request) bool {
			<-request.Context().Done()
			return true
		})
		denied.SetFault(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusForbidden)
			return true
		})
		secrets := t.TempDir()
		r.input["secrets_dir"] = secrets
		r.list(element(hanging), element(denied), element(secretless).With(keys{"header": "X-Key: {{secrets.KEY}}"}),
			keys{"url": "http://127.0.0.1:1"}, element(good), element(good))
		p := r.start()
		p.AwaitAll(r.receiver, good)
		p.Reload()
		good.Add(50)
		p.AwaitAll(r.receiver, good)
		for name, health := range map[string]string{"good": "healthy", "denied": "forbidden", "secretless": "config", "#4": "config", "#6": "config"} {
			r.awaitHealth(p, "shop/"+name, health)
		}
		if metrics := get("http://" + r.admin + "/metrics"); !strings.Contains(metrics, `fault{source="shop/secretless",kind="config"} 1`) {
			t.Error("no metric shows the source that cannot start")
		}
		replace(t, filepath.Join(secrets, "KEY"), "sesame-4412")
		p.AwaitAll(r.receiver, secretless)
		p.Stop()
	})
}

func TestMaxConcurrentSources(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, 100, "a", "b", "c", "d", "e")
		r.input["max_concurrent_sources"] = 2
		var underWay atomic.Int32
		release := make(chan struct{})
		for _, l := range r.ledgers {
			l.SetFault(func(_ http.ResponseWriter, request *http.Request) bool {
				defer underWay.Add(-1)
				if n := underWay.Add(1); n > 2 {
					t.Errorf("%d requests at once", n)
				}
				select {
				case <-release:
				case <-request.Context().Done():
				}
				return false
			})
		}
		p := r.start()
		for _, l := range r.ledgers {
			p.Await("every source to want its turn", func() bool { return r.summaries()["shop/"+l.Name].Phase == "fetching" })
		}
		close(release)
		p.AwaitAll(r.receiver, r.ledgers...)
	})
}

func TestInlineListAndExitOnStop(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, 100, "a", "b")
		r.input["for_each"] = fmt.Sprintf(`[{alias: a, url: "%s"}, {alias: b, url: "%s"}]`, element(r.ledgers[0])["url"], element(r.ledgers[1])["url"])
		r.input["stop"], r.input["exit_on_stop"] = "{{not .Response.Body.more}}", "on"
		p := r.start()
		if status := p.Wait(); status != 0 {
			t.Errorf("the exit status is %d", status)
		}
		p.AwaitAll(r.receiver, r.ledgers...)
	}, harness.StandIn, harness.FluentBit)
}
