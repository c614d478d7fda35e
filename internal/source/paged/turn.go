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

// A lead is what a page shows of the one after it.
type lead int

const (
	// ends says that it offers no new token, or is the empty page after the last number.
	ends lead = iota
	// saysEnd and saysMore are the server's own word, by has_more_path.
	saysEnd
	saysMore
	// goesOn says that it offers a new token.
	goesOn
	// stuck says that there is more, and no way to it.
	stuck
)

func (l lead) more() bool { return l == saysMore || l == goesOn }
func (l lead) said() bool { return l == saysMore || l == saysEnd }

// A turn is what a good page says of the one after it.
type turn struct {
	lead  lead
	stuck error       // why, for that lead
	asked string      // the link, cursor or number of this page
	next  style.Token // the first, if none is offered
	reply *source.Reply

	tally decode.Tally
	// These are of the page before, and the size that was asked for.
	lastSum         uint32
	lastSize, limit int
	// fresh counts its events that are new, and repeated those that had been seen.
	fresh, repeated int
	// queued are its items that are in the dead-letter queue.
	queued []item
}

// same reports whether it offers the token that it was asked for with.
func (t turn) same() bool { return !t.next.IsFirst() && t.next.String() == t.asked }

// alike reports whether it has the events of the page before.
func (t turn) alike() bool { return t.tally.Met > 0 && t.tally.Sum == t.lastSum }

// full reports whether it has as many events as a page holds.
func (t turn) full() bool {
	return t.tally.Met > 0 && (t.tally.Met == t.lastSize || t.limit > 0 && t.tally.Met >= t.limit)
}

func (p *page) readTurn(ctx context.Context, r *source.Response) (t turn, err error) {
	d, l := p.d, p.run
	t = turn{reply: r.Reply, tally: r.Tally, lastSum: l.Sum, lastSize: l.size, limit: d.common.Limit, asked: template.Format(d.style.Sent(l.Token))}
	if d.style.IsLink {
		t.asked = r.Attempt.Request.URL.String()
	}
	if d.style.Next != nil {
		t.next, err = d.style.Next(ctx, l.Token, r.Reply, t.tally.Met)
		if err != nil {
			return t, err
		}
	}
	t.lead, err = d.serversWord(ctx, r.Reply)
	if err != nil {
		return t, err
	}
	if t.lead == ends && !t.next.IsFirst() && !t.same() && (t.tally.Met > 0 || !d.style.Numbered) {
		t.lead = goesOn
	}
	t.stuck = p.whyStuck(t)
	switch {
	case t.stuck == nil:
	case !r.Stop:
		t.lead = stuck
	case t.lead.said():
		t.lead = saysEnd
	default:
		t.lead = ends
	}
	return t, nil
}

// serversWord evaluates has_more_path. Nothing there gives ends, which is not the last word: a misspelt path
// ends no poll early.
func (d *planner) serversWord(ctx context.Context, reply *source.Reply) (lead, error) {
	if reply.Page.Body == nil {
		return ends, nil
	}
	value, err := source.First(ctx, d.hasMore, reply.Page.Body)
	if text, isText := value.(string); isText {
		if truth, err := config.ParseBool(text); err == nil {
			value = truth
		}
	}
	switch {
	case err != nil:
		return ends, &config.Error{Key: "has_more_path", Err: err}
	case value == nil:
		return ends, nil
	case source.IsEmpty(value):
		return saysEnd, nil
	}
	return saysMore, nil
}

// whyStuck says why there is no going on from a page, if that is so and there is reason to.
func (p *page) whyStuck(t turn) error {
	const advice = "check that name, or set has_more_path"
	l, param := p.run, cmp.Or(p.d.style.Param, "the link or cursor")
	switch {
	case t.lead == ends && t.same() && t.alike() && t.tally.Met > 1 && !l.Proven && !l.Token.IsFirst():
		// This looks like the end, but only the first page has ever been read.
		return fmt.Errorf("%w: the server answers a cursor with the page that offered it, so it ignores %s; %s", source.ErrStuck, param, advice)
	case !t.lead.more():
		return nil
	case t.next.IsFirst():
		return fmt.Errorf("%w: has_more_path says that there is more, but the response gives no link or cursor to it", source.ErrStuck)
	case t.same():
		return fmt.Errorf("%w on one cursor: has_more_path says that there is more, but the next page is this one", source.ErrStuck)
	}
	return l.Check(t.next.String(), t.alike(), param, advice)
}

// move takes the run past a page whose events are all dealt with, and says what follows.
func (p *page) move(t turn) (why string) {
	d, l := p.d, p.run
	l.Pass(t.asked, t.alike())
	l.flying, l.relistings = l.flying-1, 0
	l.Count, l.Sum, l.Again = l.Count+t.tally.Met, t.tally.Sum, false
	d.everOffered, d.everMore = d.everOffered || !t.next.IsFirst(), d.everMore || t.lead == saysMore
	d.weigh(l, t)
	switch most := d.maxResults; {
	case most > 0 && (l.Count >= most || t.lead.more() && t.full() && l.Count+t.tally.Met > most): // the next page may be refused
		if d.halve(l, "it has reached max_results") {
			return whyHalved
		}
		if l.Count < most {
			return p.goOn(t)
		}
		d.Lost(fmt.Sprintf("events in the range %s may be lost: it has max_results of them, and is too short to halve", l.Span))
		d.close(l)
		return whySkipped
	case d.style.Numbered && !l.Token.IsFirst() && d.aged(l):
		// Events that leave the start of a list move later ones onto pages that have been read.
		d.startOver(l, "its start has aged out")
		return source.WhyStartOver
	case t.lead.more():
		return p.goOn(t)
	}
	return p.end(t)
}

func (p *page) goOn(t turn) (why string) {
	d, l := p.d, p.run
	if d.style.Numbered {
		p.setStride(t)
	}
	l.Token, l.size = t.next, t.tally.Met
	// An API that offers a new cursor on every empty page would keep a poll going for ever.
	if !t.lead.said() && !d.calendar.Closed && l.Endless(t.tally.Met == 0, true) {
		d.poll.postponed = true
		d.Warn("endless", "the API keeps offering a next page after empty ones, so each poll ends at an empty page "+
			"and the next goes on from there; set has_more_path to say where the events end")
		d.reportAged(l)
		return source.WhyEndless
	}
	l.notBefore = time.Now().Add(l.Gap(d.Log, t.tally.Met == 0, 0))
	return d.style.Why
}

// setStride decides whether numbered pages are asked ahead. Those that were follow this one only if the
// list has stood still. An event that comes again shows that it has moved, and a later poll would not
// read a window a second time. After a short page, they would most likely be past the end.
func (p *page) setStride(t turn) {
	d, l := p.d, p.run
	stride := d.style.Number(t.next) - d.style.Number(l.Token)
	if !t.full() || t.repeated > 0 && d.Config.Windowed || d.childReader != nil {
		stride = 0
	}
	if stride != l.stride {
		l.discard()
	}
	l.stride = stride
}

// end closes a run after its last page, or lets it rest where the next poll can go on.
func (p *page) end(t turn) (why string) {
	d, l := p.d, p.run
	d.warnUnfollowed(t)
	d.reportAged(l)
	if p.rests(t) {
		l.discard()
		l.Resting, l.Restarts = true, 0
		return whyResume
	}
	d.close(l)
	switch {
	case t.lead.said():
		return whyNoMore
	case d.style.Numbered:
		return whyEmptyPage
	case d.style.Next == nil:
		return whyOnePage
	}
	return whyNoToken
}
