package realapis

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// giteaCap is the most items that Gitea puts on a page.
const giteaCap = 50

// Gitea lists issues with the newest first. Its Link headers hold page numbers, so they move with the list.
func TestLongGitea(t *testing.T) {
	harness.Long(t)
	g := &gitea{API: servers.Gitea(t)}
	issues := signIn.With(keys{"records": ".", "id_path": ".id", "time_path": ".created_at", "limit": pageSize})
	windows := issues.With(keys{"since_param": "since", "until_param": "before", "time_path": ".updated_at"})

	try(t, "issues by link", g.API, func(t *testing.T, name string) collection {
		return g.issues(t, name, backlog, windows.With(keys{"pagination": "link"}))
	})

	try(t, "issues with a limit above the cap", g.API, func(t *testing.T, name string) collection {
		c := g.issues(t, name, 3*giteaCap+7, windows.With(keys{"pagination": "page", "limit": 100, "has_more_path": "length >= 100"}))
		c.mayFail = true
		return c
	})

	// The list has only open issues. They are older than the overlap, so no later poll hides a gap.
	for _, pagination := range []string{"link", "page"} {
		try(t, "issues that close by "+pagination, g.API, func(t *testing.T, name string) collection {
			c := g.issues(t, name, backlog+2*pageSize, windows.With(keys{"pagination": pagination, "overlap": "1s", "sweep": "0s"}))
			c.shrinks, c.change = true, func(events int) { g.closeNewest(t, name, events/3) }
			awaitNextSecond()
			awaitNextSecond()
			return c
		})
	}

	try(t, "repositories and their issues", g.API, func(t *testing.T, name string) collection {
		g.post(t, "/orgs", object{"username": name})
		var repos []string
		for _, repo := range []string{"a", "b", "c"} {
			g.post(t, "/orgs/"+name+"/repos", object{"name": repo})
			repos = append(repos, "/repos/"+name+"/"+repo)
			g.open(t, repos[len(repos)-1], 2*pageSize+5)
		}
		changes := 0
		return collection{
			input: signIn.With(keys{
				"url": "/api/v1/orgs/" + name + "/repos", "pagination": "page", "limit": 2,
				"records": ".", "id_path": ".id, .open_issues_count",
				"each_url":     "/api/v1/repos/{{.Item.owner.login}}/{{.Item.name}}/issues?limit=" + strconv.Itoa(pageSize),
				"each_id_path": ".id", "each_time_path": ".created_at",
			}),
			stride: 3,
			change: func(events int) {
				g.open(t, repos[changes%len(repos)], events)
				changes++
			},
			ids: func() (ids []string) {
				for _, repo := range repos {
					ids = append(ids, g.ids(t, repo+"/issues")...)
				}
				return ids
			},
		}
	})

	// The feed has the newest second first, and within a second the oldest event.
	try(t, "activity feed", g.API, func(t *testing.T, name string) collection {
		c := g.issues(t, name, backlog, issues.With(keys{"pagination": "page", "time_path": ".created"}))
		feed := repoPath(name) + "/activities/feeds"
		c.input["url"], c.cheapWhenIdle = "/api/v1"+feed, true
		c.ids = func() []string { return g.ids(t, feed) }
		c.change = func(events int) {
			awaitNextSecond()
			g.open(t, repoPath(name), events-1)
			awaitNextSecond() // so that the first page has more than one second
			g.open(t, repoPath(name), 1)
		}
		return c
	})
}

// awaitNextSecond makes what follows newer than what came before, as Gitea's times are whole seconds.
func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

type gitea struct {
	*servers.API
	writing sync.Mutex // its SQLite takes one writer
}

func repoPath(name string) string { return "/repos/" + servers.User + "/" + name }

// issues makes a repository with so many.
func (g *gitea) issues(t *testing.T, name string, count int, input keys) collection {
	repo := repoPath(name)
	g.post(t, "/user/repos", object{"name": name})
	g.open(t, repo, count)
	return collection{
		input:  input.With(keys{"url": "/api/v1" + repo + "/issues"}),
		change: func(events int) { g.open(t, repo, events) },
		ids:    func() []string { return g.ids(t, repo+"/issues") },
	}
}

func (g *gitea) open(t *testing.T, repo string, issues int) {
	for range issues {
		g.post(t, repo+"/issues", object{"title": "Something is wrong"})
	}
}

func (g *gitea) closeNewest(t *testing.T, name string, issues int) {
	path := repoPath(name) + "/issues"
	for _, issue := range g.page(t, path, 1)[:issues] {
		g.write(t, http.MethodPatch, path+"/"+strconv.Itoa(issue.Number), object{"state": "closed"})
	}
}

func (g *gitea) post(t *testing.T, path string, body object) { g.write(t, http.MethodPost, path, body) }

func (g *gitea) write(t *testing.T, method, path string, body object) {
	g.writing.Lock()
	defer g.writing.Unlock()
	call(t, method, g.URL+"/api/v1"+path, body)
}

type giteaItem struct{ ID, Number int }

func (g *gitea) page(t *testing.T, path string, number int) []giteaItem {
	return get[[]giteaItem](t, fmt.Sprintf("%s/api/v1%s?limit=%d&page=%d", g.URL, path, giteaCap, number))
}

// ids reads a list that stands still.
func (g *gitea) ids(t *testing.T, path string) (ids []string) {
	for number := 1; ; number++ {
		items := g.page(t, path, number)
		if len(items) == 0 {
			return ids
		}
		for _, item := range items {
			ids = append(ids, strconv.Itoa(item.ID))
		}
	}
}
