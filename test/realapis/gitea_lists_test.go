package realapis

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

const giteaLists = `
url: %[1]s/api/v1/orgs
pagination: page
limit: 2
records: map(select(.username | startswith("%[2]s")))
has_more_path: length > 0
id_path: .username
pull_interval: 1s
for_each:
  url: %[1]s/api/v1/orgs/{{.Parent.username}}/repos?limit=2
  pagination: link
  id_path: .id
  pull_interval: 1s
`

// Organisations, their repositories and the issues of those are added before, between and after a kill and an outage.
func TestLongGiteaLists(t *testing.T) {
	harness.Long(t)
	g := &gitea{API: servers.Gitea(t)}
	harness.Each(t, func(t *testing.T, h harness.Host) {
		var repos []string
		grow := func(org string, names ...string) {
			for _, repo := range repos {
				g.open(t, repo, 1)
			}
			org = h.Name + "-" + org
			if names[0] == "a" {
				g.post(t, "/orgs", object{"username": org})
			}
			for _, name := range names {
				g.post(t, "/orgs/"+org+"/repos", object{"name": name})
				repos = append(repos, "/repos/"+org+"/"+name)
				g.open(t, repos[len(repos)-1], 4)
			}
		}
		receiver, lists := harness.NewReceiver(t), filepath.Join(t.TempDir(), "lists.yaml")
		if err := os.WriteFile(lists, fmt.Appendf(nil, giteaLists, g.URL, h.Name), 0o600); err != nil {
			t.Fatal(err)
		}
		pipeline := harness.Pipeline{
			Inputs: []keys{signIn.With(keys{
				"name": "http_loader", "alias": "gitea", "tag": "gitea.*", "data_dir": t.TempDir(), "for_each": lists,
				"url": g.URL + "/api/v1/repos/{{.Parent.Parent.username}}/{{.Parent.name}}/issues?limit=3", "pagination": "link",
				"records": ".", "id_path": ".id", "time_path": ".created_at", "pull_interval": "1s",
			})},
			Outputs: []keys{receiver.Output("gitea.*")},
		}
		arrived := func() (ids []string) {
			for _, record := range receiver.Records() {
				ids = append(ids, strconv.FormatInt(record["id"].(int64), 10))
			}
			return ids
		}

		grow("one", "a", "b", "c")
		p := h.Start(t, pipeline)
		p.Await("the first issues", func() bool { return len(arrived()) > 0 })
		p.Kill()
		grow("two", "a")
		receiver.Set(http.StatusBadRequest)
		p = h.Start(t, pipeline)
		p.AwaitLog("going back to the saved position")
		grow("one", "d")
		receiver.Set(harness.Healthy)
		grow("three", "a", "b")

		var held []string
		for _, repo := range repos {
			held = append(held, g.ids(t, repo+"/issues")...)
		}
		p.Await("every issue", func() bool { return len(without(held, arrived())) == 0 })
		p.Stop()
		t.Logf("measured: %d issues of %d repositories, and %d repeats", len(held), len(repos), len(arrived())-len(held))
	})
}
