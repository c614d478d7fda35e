package tenants

import (
	"strings"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestLongAClusterSharesSourcesOut(t *testing.T) {
	harness.Long(t)
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, harness.Endless, strings.Split("abcdefghijklmnop", "")...)
		r.input["state_url"], r.input["lease_ttl"] = servers.Redis(t).URL, "3s"
		survivor := r.start()
		r.Inputs = []keys{r.input.With(keys{"admin_listen": nil})}
		other := r.start()
		survivor.Await("each node to poll some", func() bool {
			phases := map[string]int{}
			for _, s := range r.summaries() {
				phases[s.Health]++
			}
			return phases["standby"] > 0 && phases["healthy"] > 0 && phases["standby"]+phases["healthy"] == len(r.ledgers)
		})
		other.AwaitMore(r.receiver, r.ledgers...)
		other.Kill()
		r.finish(survivor)
	})
}
