package declared_test

import (
	"net/http"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestAQueryThatWouldNotDoWhatItSeemsIsRefused(t *testing.T) {
	type slip struct {
		given keys
		says  string
	}
	const filters, several = "key records: it filters the events before they are counted", "id_path: it gives several values"
	mapped := keys{"records": ".items | map(select(.ok))"}
	each(t, map[string]slip{
		"map and pages":          {mapped.With(styles["page"]), filters},
		"map and max_results":    {mapped.With(closed).With(keys{"max_results": "10"}), filters},
		"a list and offsets":     {styles["offset"].With(keys{"records": "[.items[] | select(.ok)]"}), filters},
		"a path without its dot": {keys{"id_path": "meta.id"}, "write a path as .meta.next"},
		"two ids":                {keys{"id_path": ".type, .id"}, several},
		"two ids of a child":     {keys{"each_url": "/{{.Item.id}}", "each_id_path": ".event | .type, .id"}, several},
	}, func(r *rig.Rig, c slip) {
		r.WantError(r.Source(input(c.given)).TryStart(), c.says)
	})
}

func TestHarmlessKeysAreAccepted(t *testing.T) {
	each(t, map[string]keys{
		"limit_param alone":     {"limit_param": "size"},
		"days back with a sign": open.With(keys{"start_from": "-7d"}),
		"cursor_only off":       {"cursor_only": "off"},
		"overlap with only ids": {"overlap": "5m"},
		"map and links":         {"pagination": "link", "limit": "5", "records": ".items | map(select(.id))"},
		"select and pages":      {"pagination": "page", "limit": "5", "records": ".items[] | select(.id)"},
	}, func(r *rig.Rig, given keys) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Source(input(given))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		if given["overlap"] != "" {
			r.WantLog("WARN", "key overlap has no effect")
		}
	})
}

func TestPagesThatAreNotFollowedAreWarnedOf(t *testing.T) {
	type slip struct {
		given keys
		size  int
		link  string
		says  string
	}
	misspelt := byCursor.With(keys{"cursor_path": ".nxt"})
	each(t, map[string]slip{
		"no pagination, and a link":  {keys{"pagination": ""}, 3, `</events?p=2>; rel="next"`, "pagination: link"},
		"a misspelt path":            {misspelt, 50, "", "exactly 50 events"},
		"a short page":               {misspelt, 49, "", ""},
		"said to have only one page": {keys{"pagination": "none"}, 50, "", ""},
	}, func(r *rig.Rig, c slip) {
		a := newAPI(r)
		a.fill(c.size, time.Hour)
		r.ServeFunc("paged.test", func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Link", c.link)
			a.ServeHTTP(w, req)
		})
		r.Must(r.Source(input(open, c.given, keys{"url": "http://paged.test/events"})).RunOnce())
		if c.says == "" {
			wantQuiet(r)
		} else {
			r.WantLog("WARN", c.says)
		}
	})
}

func TestErrorActionAloneFindsAnErrorInA200(t *testing.T) {
	each(t, map[string]string{
		"it names the error":        `if .body.code == "Busy" then "throttle" else null end`,
		"it answers every response": `"retry"`,
	}, func(r *rig.Rig, action string) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		if action != `"retry"` {
			a.fail(always, rig.JSON(`{"code":"Busy","items":[]}`))
		}
		s := r.Start(input(closed, keys{"error_action": action}))
		r.Sleep(10 * time.Second)
		a.heal()
		r.Sleep(5 * time.Minute)
		wantAll(r, s, a)
	})
}
