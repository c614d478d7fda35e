package declared_test

import (
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestPagingReadsHeadersAndLinks(t *testing.T) {
	each(t, map[string]keys{
		"a cursor in a header": byCursor.With(keys{"cursor_path": `$headers["x-next"] // "" | capture("cursor=(?<c>[0-9]+)").c`}),
		"a URL in a header":    {"pagination": "next_url", "next_url_path": `$headers."x-next"`},
		"a link":               {"pagination": "next_url", "next_url_path": `$links.next`},
		"more by a link":       {"pagination": "page", "has_more_path": `$links | has("next")`},
	}, func(r *rig.Rig, given keys) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Source(input(given, keys{"limit": "5"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantBudget(r, 3)
	})
}

func TestAPageWithNoBodyHasHeaders(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(rig.Reply(204, "", "X-Cursor", "two"), rig.JSON(`{"items":[{"id":"a"}]}`)))
		s := r.Source(input(byCursor, keys{"cursor_path": `$headers["x-cursor"]`, "time_path": ""}))
		r.Must(s.RunOnce())
		wantIDs(r, s, "a")
		r.Equal(sent(r, "cursor"), []string{"", "two"})
	})
}

func TestAnErrorInAHeaderIsAFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Reply(200, `{"items":[]}`, "X-Error", "shard down"))
		r.WantError(r.Source(input(keys{"error_path": `$headers["x-error"]`})).RunOnce(), "shard down")
	})
}

func TestOtherKeysCannotReadHeaders(t *testing.T) {
	each(t, map[string]string{"records": "records", "id_path": "id_path", "error_action": "error_action"}, func(r *rig.Rig, key string) {
		r.WantError(r.Source(input(keys{key: "$headers.a"})).TryStart(), "key "+key, "can read $headers and $links")
	})
}

func TestAHeaderSaysThatAPageWithNoBodyHasMoreAfterIt(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(rig.Reply(204, "", "X-More", "true"), rig.Reply(200, `{"items":[{"id":"a"}]}`, "X-More", "false")))
		s := r.Source(input(styles["page"], keys{"has_more_path": `$headers["x-more"]`, "time_path": ""}))
		r.Must(s.RunOnce())
		wantIDs(r, s, "a")
	})
}
