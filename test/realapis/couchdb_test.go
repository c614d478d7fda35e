package realapis

import (
	"net/http"
	"slices"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// A sequence is opaque text that holds a position in each shard. The last page has one too.
func TestLongCouchDB(t *testing.T) {
	harness.Long(t)
	server := servers.CouchDB(t)
	changes := signIn.With(keys{
		"records": ".results", "pagination": "cursor", "cursor_path": ".last_seq", "cursor_param": "since", "limit": pageSize,
	})
	for title, more := range map[string]keys{
		"changes":                   {"id_path": ".id, .changes[0].rev", "has_more_path": ".pending > 0"},
		"changes by sequence alone": nil,
	} {
		try(t, title, server, func(t *testing.T, name string) collection {
			database := server.URL + "/" + name
			call(t, http.MethodPut, database+"?q=4", nil)
			add := func(events int) {
				call(t, http.MethodPost, database+"/_bulk_docs", object{"docs": slices.Repeat([]object{{"type": "login"}}, events)})
			}
			add(backlog)
			return collection{
				input:  changes.With(more).With(keys{"url": "/" + name + "/_changes"}),
				change: add,
				ids: func() (ids []string) {
					for _, row := range get[struct{ Rows []struct{ ID string } }](t, database+"/_all_docs").Rows {
						ids = append(ids, row.ID)
					}
					return ids
				},
				cheapWhenIdle: true,
			}
		})
	}
}
