package auth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"http_loader/test/rig"
)

var objectKeys = []string{
	"logs/10%3A00.json", "logs/10:00.json", "a#1", "a", "a?v=1", "a b", "a+b", "x/../a", "../a", "100%", "/a", "é//ü;=&",
}

// bucket lists names, and answers for each object with its place among objectKeys.
func bucket(listed []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/b/" && r.Method == http.MethodGet {
			var items []map[string]string
			for _, key := range listed {
				items = append(items, map[string]string{"Key": key})
			}
			_ = json.NewEncoder(w).Encode(items)
			return
		}
		key := strings.TrimPrefix(r.URL.Path, "/b/")
		if key == "get" {
			key = r.FormValue("key")
		}
		if n := slices.Index(objectKeys, key); n >= 0 {
			rig.JSON(fmt.Sprintf(`[{"n": %d}]`, n))(w, r)
		} else {
			http.NotFound(w, r)
		}
	}
}

func TestAnObjectIsFetchedWhateverItsKey(t *testing.T) {
	var all []string
	for n := range objectKeys {
		all = append(all, strconv.Itoa(n))
	}
	for name, keys := range map[string]rig.Keys{
		"absolute":   {"each_url": "http://api.test/b/{{.Item.Key}}"},
		"relative":   {"each_url": "./{{.Item.Key}}"},
		"urlquery":   {"each_url": "/b/{{urlquery .Item.Key}}"},
		"in a query": {"each_url": "get?key={{.Item.Key}}"},
		"in a form":  {"each_url": "get", "each_body": "key={{.Item.Key}}"},
		"signed": {
			"each_url": "/b/{{.Item.Key}}", "aws_service": "s3", "aws_region": "eu-west-1",
			"aws_access_key_id": "AKID", "aws_secret_access_key": "secret-key",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve("api.test", bucket(objectKeys))
				s := r.Source(keys.With(rig.Keys{"url": "http://api.test/b/", "records": ".", "id_path": ".Key", "each_records": "."}))
				r.Must(s.RunOnce())
				r.Equal(s.Sink.Field("n"), all)
				r.Equal(len(r.Requests()), 1+len(objectKeys))
			})
		})
	}
}

func TestAKeyThatComesEncodedIsFetchedToo(t *testing.T) {
	for _, keys := range []rig.Keys{
		{"each_url": "/b/{{.Item.Key}}"}, {"each_url": "{{.Item.Key}}"}, {"each_url": "get", "each_body": "key={{.Item.Key}}"},
	} {
		rig.Run(t, func(r *rig.Rig) {
			r.Serve("api.test", bucket([]string{url.PathEscape("a#1"), url.PathEscape("a b")}))
			s := r.Source(keys.With(rig.Keys{"url": "http://api.test/b/", "records": ".", "id_path": ".Key", "each_records": "."}))
			r.Must(s.RunOnce())
			r.Equal(s.Sink.Field("n"), []string{"2", "5"})
		})
	}
}

func TestParametersGoIntoAForm(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for name, c := range map[string]struct {
		keys              rig.Keys
		uri, body, ofType string
	}{
		"by its text":  {rig.Keys{"body": "q=a+b&page.after=old"}, "/", "q=a+b&limit=1&page.after=c%2B%261", form},
		"by its type":  {rig.Keys{"method": "POST", "header": "Content-Type: " + form}, "/", "limit=1&page.after=c%2B%261", form},
		"cursor_only":  {rig.Keys{"body": "q=a", "cursor_only": "on"}, "/", "page.after=c%2B%261", form},
		"forced":       {rig.Keys{"body": "q=a", "limit_param": "?limit"}, "/?limit=1", "q=a&page.after=c%2B%261", form},
		"another type": {rig.Keys{"body": "q=a", "header": "Content-Type: text/plain"}, "/?limit=1&page.after=c%2B%261", "q=a", "text/plain"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve("api.test", rig.Script(rig.JSON(`{"items": [{"n": 1}], "next": "c+&1"}`), rig.JSON(`{"items": [], "next": null}`)))
				r.Start(c.keys.With(rig.Keys{
					"url": "http://api.test/", "records": ".items", "limit": "1",
					"pagination": "cursor", "cursor_path": ".next", "cursor_param": "page.after",
				}))
				second := r.Await(2)[1]
				r.Equal([]string{second.URI, second.Body, second.Header.Get("Content-Type")}, []string{c.uri, c.body, c.ofType})
			})
		})
	}
}

// behindProxy serves two pages, whose links and redirects name the host backend.test.
func behindProxy(w http.ResponseWriter, r *http.Request) {
	const backend = "http://backend.test:8080"
	switch {
	case r.Header.Get("Authorization") != "Bearer t0ken":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/":
		rig.JSON(`{"items": [{"n": 1, "link": "`+backend+`/item"}], "next": "`+backend+`/moved"}`)(w, r)
	case r.URL.Path == "/moved":
		http.Redirect(w, r, backend+"/last", http.StatusFound)
	default:
		rig.JSON(`{"items": [{"n": 2, "link": "`+backend+`/item"}], "next": null}`)(w, r)
	}
}

func TestLinksToABackendGoThroughItsProxy(t *testing.T) {
	for name, c := range map[string]struct {
		keys rig.Keys
		want []string
	}{
		"declared": {rig.Keys{"pagination": "next_url", "next_url_path": ".next"}, []string{"1", "2"}},
		"template": {rig.Keys{"url": `{{default "http://api.test/" .Response.Body.next}}`, "stop": "{{empty .Response.Body.next}}"}, []string{"1", "2"}},
		"children": {rig.Keys{"each_url": "{{.Item.link}}", "id_path": ".n", "each_records": ".items"}, []string{"2"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.ServeFunc("api.test", behindProxy)
				keys := rig.Keys{"url": "http://api.test/", "records": ".items", "auth_bearer_token": "t0ken"}.With(c.keys)
				r.WantError(r.Source(keys.With(rig.Keys{"alias": "without"})).RunOnce(), "backend.test", "add it to backend_hosts")

				r.Serve("backend.test", rig.Reply(500, ""))
				s := r.Source(keys.With(rig.Keys{"backend_hosts": "backend.test"}))
				r.Must(s.RunOnce())
				r.Equal(s.Sink.Field("n"), c.want)
				r.Equal(slices.ContainsFunc(r.Requests(), func(q rig.Request) bool { return q.Host != "api.test" }), false)
			})
		})
	}
}
