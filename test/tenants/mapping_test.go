package tenants

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"http_loader/test/harness"
)

// A directory is an API of lists and of events, by escaped path. It wants a key, and gives one item a page.
type directory struct {
	url string

	mu    sync.Mutex
	lists map[string][]keys // a path that is not there fails
	asked map[string]int
}

func newDirectory(t *testing.T, lists map[string][]keys) *directory {
	d := &directory{lists: lists, asked: map[string]int{}}
	d.url = harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.asked[r.URL.EscapedPath()]++
		items, found := d.lists[r.URL.EscapedPath()]
		if !found || r.Header.Get("X-Key") != "sesame-5521" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		page := 0
		_, _ = fmt.Sscan(r.URL.Query().Get("page"), &page) // the first has none
		if page+1 < len(items) {
			w.Header().Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, r.URL.EscapedPath(), page+1))
		}
		_ = json.NewEncoder(w).Encode(append([]keys{}, items[min(page, len(items)):min(page+1, len(items))]...)) // the host may be gone
	})
	return d
}

func (d *directory) set(path string, items ...keys) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lists[path] = items
}

func (d *directory) fail(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.lists, path)
}

func (d *directory) requests(path string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked[path]
}

// mapped returns a rig whose input reads path for each record of the mapping.
func (d *directory) mapped(t *testing.T, h host, mapping, path string) *rig {
	r := newRig(t, h, 0, "unused")
	replace(t, r.file, strings.ReplaceAll(mapping, "API", d.url))
	for key, value := range (keys{
		"url": strings.ReplaceAll(path, "API", d.url), "header": "X-Key: sesame-5521",
		"pagination": "link", "records": ".", "id_path": ".id", "pull_interval": "200ms",
	}) {
		r.input[key] = value
	}
	return r
}

func (r *rig) ids() (ids []string) {
	for _, record := range r.receiver.Records() {
		ids = append(ids, fmt.Sprint(record["id"]))
	}
	slices.Sort(ids)
	return ids
}

func (r *rig) awaitIDs(p *harness.Process, want string) {
	r.t.Helper()
	p.Await("the events "+want, func() bool { return len(r.ids()) >= len(strings.Fields(want)) })
	if got := strings.Join(r.ids(), " "); got != want {
		r.t.Fatalf("the events are %s, want %s", got, want)
	}
}

const orgsAndRepos = `
url: API/orgs
pagination: link
id_path: .name
pull_interval: 200ms
for_each:
  url: API/orgs/{{.Parent.name}}
  pagination: link
  id_path: .id
  pull_interval: 200ms
`

func TestNestedLists(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		d := newDirectory(t, map[string][]keys{
			"/orgs": {{"name": "broken"}, {"name": "a"}}, "/orgs/a": {{"id": 1, "name": "x"}, {"id": 2, "name": "y"}},
			"/a/x": {{"id": "x1"}}, "/a/y": {{"id": "y1"}}, "/b/z": {{"id": "z1"}}, "/orgs/b": {{"id": 1, "name": "z"}},
		})
		r := d.mapped(t, h, orgsAndRepos, "API/{{.Parent.Parent.name}}/{{.Parent.name}}")
		p := r.start()
		r.awaitIDs(p, "x1 y1")
		r.awaitHealth(p, "shop/broken", "list")

		// A list that fails ends no source, and a record that changes needs no restart.
		d.fail("/orgs")
		d.set("/a/renamed", keys{"id": "x2"}, keys{"id": "x1"})
		d.set("/orgs/a", keys{"id": 1, "name": "renamed"}, keys{"id": 2, "name": "y"})
		p.AwaitLog("the list of shop cannot be fetched", "403")
		r.awaitIDs(p, "x1 x2 y1")

		// Nor does an empty one forget a position, and a source that leaves reads its last events first.
		d.set("/a/y", keys{"id": "y2"}, keys{"id": "y1"})
		d.set("/orgs")
		p.Await("the sources to end", func() bool { return len(r.summaries()) == 0 })
		r.awaitIDs(p, "x1 x2 y1 y2")
		d.set("/a/y", keys{"id": "y3"}, keys{"id": "y2"}, keys{"id": "y1"})
		d.set("/orgs", keys{"name": "a"}, keys{"name": "b"})
		r.awaitIDs(p, "x1 x2 y1 y2 y3 z1")
		r.awaitHealth(p, "shop/b/1", "healthy")
		p.Stop()
	})
}

func TestNamesFromAListStayText(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		names := []string{"../up", "a b*", "50%25", "q?x=1#y", "..", strings.Repeat("ü", 200) + "1", strings.Repeat("ü", 200) + "2"}
		paths := []string{"%2E%2E/up", "a%20b*", "50%2525", "q%3Fx=1%23y", "%2E%2E", url.PathEscape(names[5]), url.PathEscape(names[6])}
		d := newDirectory(t, map[string][]keys{"/list": {{"other": 1}}})
		for i, name := range names {
			d.lists["/list"] = append(d.lists["/list"], keys{"name": name})
			d.lists["/of/"+paths[i]+"/events"] = []keys{{"id": i}}
		}
		r := d.mapped(t, h, "{url: API/list, pagination: link, id_path: .name}", "API/of/{{.Parent.name}}/events")
		out := t.TempDir()
		r.Outputs = append(r.Outputs, keys{"name": "file", "match": "*", "path": out})
		r.input["header"] = "X-Key: sesame-5521\nX-Length: {{len .Parent.name}}"
		p := r.start()
		r.awaitIDs(p, "0 1 2 3 4 5 6")
		r.awaitHealth(p, "shop/#1", "config")
		p.Stop()
		files, err := os.ReadDir(out)
		must(t, err)
		if len(files) != len(names) || slices.ContainsFunc(files, os.DirEntry.IsDir) {
			t.Errorf("the tags are %v", files)
		}
	}, harness.FluentBit)
}

func TestARecordCannotLeadCredentialsElsewhere(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		other := newDirectory(t, map[string][]keys{"/events": {{"id": "other"}}})
		d := newDirectory(t, map[string][]keys{"/events": {{"id": "own"}}})
		d.set("/list", keys{"id": "own", "link": d.url + "/events"}, keys{"id": "other", "link": other.url + "/events"}, keys{"id": "bare"})
		r := d.mapped(t, h, "{url: API/list, pagination: link, id_path: .id}", "{{.Parent.link}}")
		p := r.start()
		p.AwaitLog("shop/other]", "add it to allowed_hosts")
		p.AwaitLog("shop/bare]", ".Parent.link is missing")
		r.awaitIDs(p, "own")
		p.Stop()
		if other.requests("/events") > 0 {
			t.Error("the other host was asked")
		}
		r.input["allowed_hosts"] = other.url
		r.awaitIDs(r.start(), "other own")
	}, harness.StandIn)
}
