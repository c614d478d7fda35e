package sim_test

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"http_loader/internal/engine"
	"http_loader/internal/httpclient"
	"http_loader/storage"
)

// dial connects the source's own client to the API. Only verify uses it.
func (s *simulation) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		request, err := http.ReadRequest(bufio.NewReader(far))
		if err != nil {
			return
		}
		if response, err := s.send(context.Background(), &httpclient.Request{URL: request.URL}); err == nil {
			defer response.Body.Close()
			response.Close, response.ContentLength, response.ProtoMajor, response.ProtoMinor = true, -1, 1, 1
			_ = response.Write(far) // the client may have gone
		}
	}()
	return near, nil
}

// verify has the API show the event that it has withheld, which must be found, and nothing else. It then deletes one
// at the destination, and has that repaired.
func (s *simulation) verify() {
	if !s.Verifies || !s.suits() || !s.keepsCoverage() || len(s.ledger.findings) > 0 {
		return
	}
	from := epoch.Add(-s.StartFrom + time.Hour).Truncate(time.Hour)
	to := s.present().Add(-2 * time.Hour).Truncate(time.Hour) // later hours may be pending
	if !from.Before(to) {
		return
	}
	s.source.Pause()
	s.run(time.Minute)
	s.locked(func() { s.reveals = s.sabotage != shyAPI })
	result, err := s.source.Verify(context.Background(), engine.VerifyOptions{From: from, To: to})
	s.locked(func() {
		if s.reveals = false; err != nil {
			s.ledger.find("verify fails: %v", err)
		}
		for _, hour := range result.Hours {
			s.ledger.checkVerdict(hour)
		}
	})
	s.source.Resume()
	if s.IDs && !s.Children {
		s.repair(from, to)
	}
}

// checkVerdict holds what verify says of an hour against what the API has, and what has arrived.
func (l *ledger) checkVerdict(hour engine.Finding) {
	var lacks, doubtful bool
	for _, e := range l.events {
		if e.at.Truncate(time.Hour).Equal(hour.Start) {
			gone := !e.removed.IsZero() || l.Retention > 0 && l.now().Sub(e.at) > l.Retention-6*time.Hour
			doubtful = doubtful || gone || l.isReported(e) || e.visible.After(l.present().Add(-time.Hour))
			lacks = lacks || !l.arrived[e.n]
		}
	}
	if !doubtful && hour.Reason == "" && hour.Verdict.Passes() == lacks {
		l.find("verify is wrong: %+v", hour)
	}
}

func (s *simulation) repair(from, to time.Time) {
	var events []engine.Event
	_, err := s.source.Verify(context.Background(), engine.VerifyOptions{From: from, To: to, Events: func(more []engine.Event) error {
		events = append(events, more...)
		return nil
	}})
	// It refuses a range of which some is lost. The event may age out, and a small store has no room to remember it.
	if err != nil || len(events) == 0 || s.Retention > 0 || s.StoreSize > 0 {
		return
	}
	var missing []storage.ID
	s.locked(func() {
		chosen := s.roll("deleted").IntN(len(events))
		for i, e := range events {
			if n, _ := strconv.Atoi(e.Own); i == chosen || !s.ledger.arrived[n] {
				s.ledger.deleted[n], s.ledger.arrived[n], s.ledger.asked[n] = s.ledger.arrived[n], false, true
				missing = append(missing, e.ID)
			}
		}
	})
	if _, err := s.source.AddBackfill(context.Background(), from, to, missing); err != nil {
		s.t.Errorf("seed %d: %v", s.Seed, err)
	}
	s.catchUp()
}

// withhold takes one event out of the API, until verify is to find it.
func (w *world) withhold(d dice) {
	old := slices.IndexFunc(w.events, func(e event) bool { return e.at.After(epoch.Add(-d.upTo(w.StartFrom))) })
	if w.Verifies && old >= 0 {
		w.events[old].withheld = true
	}
}
