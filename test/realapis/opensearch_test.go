package realapis

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// The cursor is the last hit's sort values, an array. Runs of equal times are longer than a page.
func TestLongSearchAfter(t *testing.T) {
	harness.Long(t)
	server := servers.OpenSearch(t)
	search := keys{
		"body":    `{"sort": [{"time": "asc"}, {"n": "asc"}]}`,
		"records": ".hits.hits", "id_path": "._id", "time_path": "._source.time",
		"pagination": "cursor", "cursor_path": ".hits.hits[-1].sort", "cursor_param": "search_after",
		"limit": pageSize, "limit_param": "size",
		"since_param": "query.range.time.gte", "until_param": "query.range.time.lt", "param_time_format": "rfc3339_ms",
	}
	const newestFirst = `{"sort": [{"time": "desc"}, {"n": "desc"}]}`
	for title, c := range map[string]struct {
		more    keys
		mayFail bool
	}{
		"oldest first":               {},
		"in windows":                 {more: keys{"window": "2h", "start_from": "6h"}},
		"with no end":                {more: keys{"until_param": nil}},
		"newest first":               {more: keys{"body": newestFirst}},
		"newest first with no times": {more: keys{"body": newestFirst, "since_param": nil, "until_param": nil, "param_time_format": nil}},
		"with a misspelt cursor":     {more: keys{"cursor_path": ".hits.hits[-1].srot"}, mayFail: true},
	} {
		try(t, title, server, func(t *testing.T, name string) collection {
			x := newIndex(t, server.URL+"/"+name)
			for hours := 5; hours > 0; hours-- {
				x.add(backlog/5, time.Now().Add(-time.Duration(hours)*time.Hour))
			}
			return collection{
				input:    search.With(c.more).With(keys{"url": "/" + name + "/_search"}),
				change:   func(events int) { x.add(events, time.Now()) },
				ids:      x.ids,
				idMember: "_id",
				stride:   2,
				mayFail:  c.mayFail,
			}
		})
	}
}

type index struct {
	t         *testing.T
	url       string
	documents int
}

func newIndex(t *testing.T, url string) *index {
	call(t, http.MethodPut, url, []byte(`{
		"settings": {"number_of_shards": 2, "number_of_replicas": 0},
		"mappings": {"properties": {"time": {"type": "date"}, "n": {"type": "long"}}}
	}`))
	return &index{t: t, url: url}
}

// add returns when a search finds the new documents, which all have the same time.
func (x *index) add(documents int, at time.Time) {
	var lines []byte
	for range documents {
		x.documents++
		lines = fmt.Appendf(lines, `{"index": {"_id": "%d"}}`+"\n"+`{"n": %[1]d, "time": %q}`+"\n", x.documents, at.UTC().Format(time.RFC3339Nano))
	}
	call(x.t, http.MethodPost, x.url+"/_bulk?refresh=true", lines)
}

func (x *index) ids() (ids []string) {
	type hit struct {
		ID string `json:"_id"`
	}
	for _, h := range get[struct{ Hits struct{ Hits []hit } }](x.t, x.url+"/_search?size=10000").Hits.Hits {
		ids = append(ids, h.ID)
	}
	if len(ids) != x.documents {
		x.t.Fatalf("the index has %d documents of %d", len(ids), x.documents)
	}
	return ids
}
