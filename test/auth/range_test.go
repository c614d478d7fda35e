package auth

import (
	"testing"
	"time"

	"http_loader/template"
	"http_loader/test/rig"
)

func TestARangeSavesTheRefreshTokenAndNothingElse(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := &issuer{}
		r.Serve("id.test", p)
		r.Serve("api.test", p.guard(rig.JSON(`[{"id": 1}]`)))
		keys := rig.Keys{
			"url": "http://api.test/", "since_param": "from", "until_param": "to", "oauth2_refresh_token": "refresh-0",
			"oauth2_token_url": "http://id.test/token", "oauth2_client_id": "app", "oauth2_client_secret": "secret",
		}
		live, past := r.Start(keys), r.Source(keys)
		past.Range = &template.Window{Start: rig.Epoch.Add(-time.Hour), End: rig.Epoch}
		r.WantError(past.RunOnce(), "cannot run beside the input")

		live.Stop()
		before := live.Saved()
		r.Must(past.RunOnce())
		r.Equal(past.Sink.Field("id"), []string{"1"})
		r.Equal(live.Saved(), before)
		r.Must(live.RunOnce())
		r.Equal(r.Logs("invalid_grant"), []string{})
	})
}
