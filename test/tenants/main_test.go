// Package tenants tests inputs that have many sources, in the built plugin.
package tenants

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"http_loader/internal/admin"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	keys = harness.Keys
	host = harness.Host
)

// A rig is one input, named shop, with a ledger for each tenant.
type rig struct {
	harness.Pipeline
	t        *testing.T
	host     host
	input    keys
	file     string // of for_each
	admin    string
	ledgers  []*harness.Ledger
	receiver *harness.Receiver
}

func newRig(t *testing.T, h host, events int, tenants ...string) *rig {
	r := &rig{t: t, host: h, receiver: harness.NewReceiver(t), file: filepath.Join(t.TempDir(), "tenants.yaml"), admin: servers.FreeAddress(t)}
	for _, name := range tenants {
		r.ledgers = append(r.ledgers, harness.NewLedger(t, harness.Book{Name: name, Events: events}))
	}
	r.input = r.ledgers[0].Input().With(keys{"alias": "shop", "tag": "shop.*", "url": nil, "for_each": r.file, "admin_listen": r.admin})
	r.Inputs, r.Outputs = []keys{r.input}, []keys{r.receiver.Output("shop.*")}
	r.list(elements(r.ledgers...)...)
	return r
}

func element(l *harness.Ledger) keys { return keys{"alias": l.Name, "url": l.Input()["url"]} }

func elements(ledgers ...*harness.Ledger) (all []keys) {
	for _, l := range ledgers {
		all = append(all, element(l))
	}
	return all
}

// list replaces the file of for_each.
func (r *rig) list(elements ...keys) {
	text, err := yaml.Marshal(elements)
	must(r.t, err)
	replace(r.t, r.file, string(text))
}

func replace(t *testing.T, path, text string) {
	must(t, os.WriteFile(path+".new", []byte(text), 0o600))
	must(t, os.Rename(path+".new", path))
}

func (r *rig) start() *harness.Process { return r.host.Start(r.t, r.Pipeline) }

// finish ends the ledgers, and stops the host once none of their events is missing.
func (r *rig) finish(p *harness.Process) {
	r.t.Helper()
	for _, l := range r.ledgers {
		l.End()
	}
	p.AwaitAll(r.receiver, r.ledgers...)
	p.Stop()
}

// get returns nothing while nobody listens.
func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a caller waits for what it wants
	return string(body)
}

// summaries returns those of the admin API, by name.
func (r *rig) summaries() map[string]admin.Summary {
	var listing admin.Listing
	_ = json.Unmarshal([]byte(get("http://"+r.admin+"/api/v1/sources")), &listing) // none, while it starts
	byName := map[string]admin.Summary{}
	for _, s := range listing.Sources {
		byName[s.Name] = s
	}
	return byName
}

func (r *rig) awaitHealth(p *harness.Process, name, health string) {
	r.t.Helper()
	p.Await(name+" to be "+health, func() bool { return r.summaries()[name].Health == health })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
