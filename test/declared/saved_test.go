package declared_test

import (
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestWhatAServerSendsAsACredentialIsNotShownButACursorIs(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(
			rig.JSON(`{"items":[{"id":"a"}],"cursor":"c-17","token":"sesame-1"}`), rig.Reply(500, `{"access_token":"sesame-2"}`)))
		s := r.Start(input(byCursor))
		r.Sleep(time.Second)
		saved, err := s.Poller.Saved(r.Context())
		r.Must(err)
		r.WantLog("ERROR", "status 500")
		shown := string(saved.Position) + strings.Join(r.Logs(""), "\n")
		r.Equal([]bool{strings.Contains(shown, "sesame"), strings.Contains(shown, `"token":"c-17"`)}, []bool{false, true})
	})
}

func TestPollsAreCounted(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r).fill(12, time.Hour)
		s := r.Start(input(byCursor, closed, keys{"limit": "5"}))
		r.Sleep(150 * time.Second)
		r.Equal(s.Poller.Status().Polls, uint64(3))
	})
}
