package paged

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/template"
)

// A summary is what a good page holds, and what it says of the one after it.
type summary struct {
	// more says that a page follows. With said, has_more_path has decided that, and otherwise the token on offer.
	more, said bool
	// stuck, unless nil, is why there is no way to the page that follows.
	stuck error

	asked string      // the link, cursor or number of this page
	next  style.Token // the first, if none is offered
	reply *source.Reply

	tally decode.Tally
	// same says that it offers the token that it was asked for with, alike that it has the events of the page
	// before, and full that it has as many events as a page holds.
	same, alike, full bool
	// fresh counts its events that are new, and repeated those that had been seen.
	fresh, repeated int
	// queued are its items that are in the dead-letter queue.
	queued []item
}

func (p *page) summarize(ctx context.Context, r *source.Response) (s summary, err error) {
	pl, run := p.planner, p.run
	s = summary{reply: r.Reply, tally: r.Tally, asked: template.Format(pl.style.Sent(run.Token))}
	met, limit := r.Tally.Met, pl.common.Limit
	s.alike = met > 0 && r.Tally.Sum == run.Sum
	s.full = met > 0 && (met == run.size || limit > 0 && met >= limit)
	if pl.style.IsLink {
		s.asked = r.Attempt.Request.URL.String()
	}
	if pl.style.Next != nil {
		s.next, err = pl.style.Next(ctx, run.Token, r.Reply, met)
		if err != nil {
			return s, err
		}
	}
	s.same = !s.next.IsFirst() && s.next.String() == s.asked
	s.more, s.said, err = pl.readHasMore(ctx, r.Reply)
	if err != nil {
		return s, err
	}
	if !s.said {
		s.more = !s.next.IsFirst() && !s.same && (met > 0 || !pl.style.Numbered)
	}
	s.stuck = p.whyStuck(s)
	if s.stuck != nil && r.Stop { // the source stops here, and needs no way on
		s.stuck, s.more = nil, false
	}
	return s, nil
}

// readHasMore evaluates has_more_path. If that finds nothing, nothing is said, so that a misspelt path ends no
// poll early.
func (pl *planner) readHasMore(ctx context.Context, reply *source.Reply) (more, said bool, err error) {
	if reply.Page.Body == nil {
		return false, false, nil
	}
	value, err := reply.First(ctx, pl.hasMore)
	if err != nil {
		return false, false, &config.Error{Key: "has_more_path", Err: err}
	}
	if text, isText := value.(string); isText {
		if truth, err := config.ParseBool(text); err == nil {
			value = truth
		}
	}
	return !source.IsEmpty(value), value != nil, nil
}

// whyStuck says why there is no going on from a page, if that is so and there is reason to.
func (p *page) whyStuck(s summary) error {
	const advice = "check that name, or set has_more_path"
	run, param := p.run, cmp.Or(p.planner.style.Param, "the link or cursor")
	switch {
	case !s.more && !s.said && s.same && s.alike && s.tally.Met > 1 && !run.Proven && !run.Token.IsFirst():
		// This looks like the end, but only the first page has ever been read.
		return fmt.Errorf("%w: the server answers a cursor with the page that offered it, so it ignores %s; %s", source.ErrStuck, param, advice)
	case !s.more:
		return nil
	case s.next.IsFirst():
		return fmt.Errorf("%w: has_more_path says that there is more, but the response gives no link or cursor to it", source.ErrStuck)
	case s.same:
		return fmt.Errorf("%w on one cursor: has_more_path says that there is more, but the next page is this one", source.ErrStuck)
	}
	return run.Check(s.next.String(), s.alike, param, advice)
}

// move takes the run past a page whose events are all dealt with, and says what follows.
func (p *page) move() (why string) {
	pl, run, s := p.planner, p.run, p.summary
	run.Pass(s.asked, s.alike)
	run.inFlight, run.relistings = run.inFlight-1, 0
	run.Count, run.Sum, run.Again = run.Count+s.tally.Met, s.tally.Sum, false
	pl.everOffered, pl.everMore = pl.everOffered || !s.next.IsFirst(), pl.everMore || s.more && s.said
	pl.countMisses(run, s)
	most := pl.maxResults
	nextPasses := s.more && s.full && run.Count+s.tally.Met > most // so the server may refuse the next page
	switch {
	case most > 0 && (run.Count >= most || nextPasses):
		if pl.halve(run, "it has reached max_results") {
			return whyHalved
		}
		if run.Count < most {
			return p.goOn(s)
		}
		pl.Lost(fmt.Sprintf("events in the range %s may be lost: it has max_results of them, and is too short to halve", run.Span))
		pl.close(run)
		return whySkipped
	case pl.style.Numbered && !run.Token.IsFirst() && pl.aged(run):
		// Events that leave the start of a list move later ones onto pages that have been read.
		pl.startOver(run, "its start has aged out")
		return source.WhyStartOver
	case s.more:
		return p.goOn(s)
	}
	return p.end(s)
}

func (p *page) goOn(s summary) (why string) {
	pl, run := p.planner, p.run
	if pl.style.Numbered {
		p.setStride(s)
	}
	run.Token, run.size = s.next, s.tally.Met
	// An API that offers a new cursor on every empty page would keep a poll going for ever.
	if !s.said && !pl.calendar.Closed && run.Endless(s.tally.Met == 0, true) {
		pl.poll.postponed = true
		pl.Warn("endless", "the API keeps offering a next page after empty ones, so each poll ends at an empty page "+
			"and the next goes on from there; set has_more_path to say where the events end")
		pl.reportAged(run)
		return source.WhyEndless
	}
	run.notBefore = time.Now().Add(run.Gap(pl.Log, s.tally.Met == 0, 0))
	return pl.style.Why
}

// setStride decides whether numbered pages are asked ahead. Those that were follow this one only if the
// list has stood still. An event that comes again shows that it has moved, and a later poll would not
// read a window a second time. After a short page, they would most likely be past the end.
func (p *page) setStride(s summary) {
	pl, run := p.planner, p.run
	stride := pl.style.Number(s.next) - pl.style.Number(run.Token)
	if !s.full || s.repeated > 0 && pl.Config.Windowed || pl.Config.Lists {
		stride = 0
	}
	if stride != run.stride {
		run.discard()
	}
	run.stride = stride
}

// end closes a run after its last page, or lets it rest where the next poll can go on.
func (p *page) end(s summary) (why string) {
	pl, run := p.planner, p.run
	pl.warnUnfollowed(s)
	pl.reportAged(run)
	if p.rests(s) {
		run.discard()
		run.Resting, run.Restarts = true, 0
		return whyResume
	}
	pl.close(run)
	switch {
	case s.said:
		return whyNoMore
	case pl.style.Numbered:
		return whyEmptyPage
	case pl.style.Next == nil:
		return whyOnePage
	}
	return whyNoToken
}
