package declared_test

import (
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestAQueryThatWouldNotDoWhatItSeemsIsRefused(t *testing.T) {
	type slip struct {
		given keys
		says  string
	}
	const unclear, hides = "key records: it does not show which one list", "key out: it hides"
	joined := keys{"records": ".items + .others"}
	out := keys{"records": "", "id_path": "", "time_path": "", "out": `{{toJson (jq ".items | reverse | map(select(.ok))" .Response.Body)}}`}
	each(t, map[string]slip{
		"two lists and pages":           {joined.With(styles["page"]), unclear},
		"two lists and max_results":     {joined.With(closed).With(keys{"max_results": "10"}), unclear},
		"a slice and offsets":           {styles["offset"].With(keys{"records": ".items[1:]", "has_more_path": ".more"}), unclear},
		"out and pages":                 {out.With(styles["page"]), hides},
		"a template without its braces": {keys{"store_response_body": "toJson .Response.Body.next"}, "put it between {{ and }}"},
		"a misspelt secret":             {keys{"auth_bearer_token": "{{ .secrets.token }}"}, "key auth_bearer_token: it has a misspelt reference"},
		"no scheme":                     {keys{"url": "127.0.0.1:80/events"}, "does not start with http://"},
		"a path for a PEM":              {keys{"ca_cert": "/etc/ca.pem"}, "a path goes in ca_cert_file"},
		"a path without its dot":        {keys{"id_path": "meta.id"}, "write a path as .meta.next"},
	}, func(r *rig.Rig, c slip) {
		r.WantError(r.Source(input(c.given)).TryStart(), c.says)
	})
}

func TestHarmlessKeysAreAccepted(t *testing.T) {
	each(t, map[string]keys{
		"limit_param alone":                {"limit_param": "size"},
		"days back with a sign":            open.With(keys{"start_from": "-7d"}),
		"cursor_only off":                  {"cursor_only": "off"},
		"overlap with only ids":            {"overlap": "5m"},
		"map and pages":                    {"pagination": "page", "limit": "5", "records": ".items | map(select(.id))"},
		"a list and offsets":               {"pagination": "offset", "limit": "5", "records": "[.items[] | select(.id)]"},
		"a sort and offsets":               {"pagination": "offset", "limit": "5", "records": ".items | sort_by(.id)"},
		"one of two lists and offsets":     {"pagination": "offset", "limit": "5", "records": ".events // .items"},
		"the manual's store_response_body": {"store_response_body": "toJson .Response.Body"},
		"map and links":                    {"pagination": "link", "limit": "5", "records": ".items | map(select(.id))"},
		"select and pages":                 {"pagination": "page", "limit": "5", "records": ".items[] | select(.id)"},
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

func TestAMisspeltListIsNamedBesideWhatTheBodyHas(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"total": 1, "data": {"events": [{"id": 1}]}}`))
		err := r.Source(input()).RunOnce()
		r.WantError(err, "does not fit records .items", "has a list at .data.events")
		r.Equal(strings.Contains(err.Error(), "// []"), false)
	})
}

func TestAWaitForTheFirstWholeDayIsLogged(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Sleep(5 * time.Hour)
		r.Start(input(closed, keys{"param_time_format": "2006-01-02", "start_from": "1h"}))
		r.WantLog("WARN", "nothing can be asked before 2000-01-02T00:00:00Z")
	})
}

func TestALinkOfAnotherRelationIsFollowed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(
			rig.Reply(200, `{"items":[{"id":"a"}]}`, "Link", `</wrong>; rel="next", </events?p=2>; rel="older"`), rig.JSON(`{"items":[]}`)))
		r.Must(r.Source(input(keys{"pagination": "link", "link_rel": "older"})).RunOnce())
		r.Equal(rig.URIs(r.Requests()), []string{"/events", "/events?p=2"})
	})
}
