package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/storage/remote"
	"http_loader/test/harness"
	"http_loader/test/storetest"
)

// An issuer takes each refresh token once.
type issuer struct {
	mu     sync.Mutex
	issued int
}

// signIn makes the fleet's inputs use an issuer, which calls hold before each answer.
func (f *fleet) signIn(hold func()) *issuer {
	p := &issuer{}
	url := harness.Serve(f, func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		want := fmt.Sprint("refresh-", p.issued)
		p.issued++
		answer := fmt.Sprintf(`{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 3600}`, p.issued)
		p.mu.Unlock()
		if got := r.PostFormValue("refresh_token"); got != want {
			f.Errorf("the issuer was sent %s, want %s", got, want)
		}
		hold()
		fmt.Fprint(w, answer)
	})
	f.keys = f.keys.With(keys{
		"oauth2_token_url": url, "oauth2_client_id": "app", "oauth2_client_secret": "app-secret", "oauth2_refresh_token": "refresh-0",
	})
	return p
}

func (p *issuer) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.issued
}

func (f *fleet) seenIDs(l *harness.Ledger) (count int) {
	_ = f.store.Peek(l.Name).EachSeen(f.Context(), func(batch []storage.Sighting) error { // an error counts as too few
		count += len(batch)
		return nil
	})
	return count
}

func TestSeenIDsAndTheRotatedTokenFollowAFailover(t *testing.T) {
	everywhere(t, func(f *fleet) {
		l := f.addLedger(40, 1000)
		f.keys["url"], f.keys["id_path"] = l.URL+"/?after=0", ".n" // every poll gives every event
		p := f.signIn(func() {})
		a := f.start("a", nil)
		a.Await("the ids to be saved", func() bool { return f.seenIDs(l) == l.Total() })
		a.Kill()

		l.Add(10)
		f.finishExactly(f.start("b", keys{"lease_ttl": longLease}))
		if p.count() != 2 {
			f.Errorf("%d tokens were issued, want one for each node", p.count())
		}
	})
}

func TestAHandOverWaitsForATokenThatIsBeingReplaced(t *testing.T) {
	onEachStore(t, func(f *fleet) {
		l, answer := f.addLedger(40, 50), make(chan struct{})
		f.keys["lease_ttl"] = longLease
		control := f.addControl(f.keys)
		p := f.signIn(func() {
			select {
			case <-answer:
			case <-f.Context().Done():
			}
		})
		a := f.start("a", nil)
		a.Await("the first sign-in", func() bool { return p.count() == 1 })
		a.awaitPolls(control, 1)
		rivals := f.outrank(l)

		// The control has no token to wait for. It is handed over, and taken back a heartbeat later.
		others := f.outrank(control)
		a.AwaitLog(control.Name+"]", "standing by")
		f.dismiss(others)
		a.awaitPolls(control, 1)
		if _, err := f.store.Acquire(f.Context(), l.Name, "rival", time.Minute); !errors.Is(err, storage.ErrInUse) {
			f.Fatalf("the node has let go of the source before the token came: %v", err)
		}

		close(answer)
		a.AwaitLog(l.Name+"]", "standing by")
		a.Stop()
		f.dismiss(rivals)
		f.finishExactly(f.start("b", nil))
	}, harness.StandIn)
}

func (f *fleet) dismiss(rivals []string) {
	for _, rival := range rivals {
		must(f.T, f.store.Leave(f.Context(), rival))
	}
}

// outrank announces nodes that poll nothing, until one of them ought to have a source.
func (f *fleet) outrank(l *harness.Ledger) (rivals []string) {
	for {
		rival := fmt.Sprint("rival-for-", l.Name, "-", len(rivals))
		var roster remote.Roster
		storetest.Eventually(f, func() (err error) { // on a busy machine, connecting may time out
			roster, err = f.store.Announce(f.Context(), rival, []string{l.Name}, time.Hour)
			return err
		})
		rivals = append(rivals, rival)
		if roster.Prefers(rival, l.Name) {
			return rivals
		}
	}
}
