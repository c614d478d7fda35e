package paging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/record"
)

// maxRepeats is how many numbered pages in a row may be alike. Two can be, when a list that grows at
// its start moves by just one page.
const maxRepeats = 3

// A turn is what a good page says of the one after it.
type turn struct {
	tally record.Tally
	next  token // the first, if none is offered
	more  bool
	said  bool // more is the server's own word
	// stuck says why there is no going on, although there is more.
	stuck error
	// repeated says that some of its events had been seen.
	repeated bool
}

func (p *page) turn(ctx context.Context, request *client.Request, reply *Reply, tally record.Tally) (t turn, err error) {
	d, l := p.d, p.lane
	t.tally = tally
	if t.next, err = d.style.next(ctx, l.Token, reply, tally.Met); err != nil {
		return t, err
	}
	if t.more, t.said, err = d.hasMore(ctx, reply); err != nil {
		return t, err
	}
	asked := token{d.style.sent(l.Token)}.String()
	if d.style.isLink {
		asked = request.URL.String()
	}
	same := !t.next.isFirst() && t.next.String() == asked
	if !t.said {
		t.more = !t.next.isFirst() && !same && (tally.Met > 0 || !d.style.numbered)
	}
	switch {
	case !t.more:
	case t.next.isFirst():
		t.stuck = errors.New("has_more_path says that there is more, but the response gives no link or cursor to it")
	case same:
		t.stuck = errors.New("the cursor is stuck: has_more_path says that there is more, but the next page is this one")
	case l.visited[t.next.String()]:
		t.stuck = errors.New("the pages form a cycle: the next link or cursor is one that this poll has already followed")
	case d.style.numbered && tally.Met > 0 && tally.Sum == l.Sum && l.repeats+1 >= maxRepeats:
		t.stuck = fmt.Errorf("the paging is stuck: %d pages in a row are alike, so the server ignores %s or repeats its last page; "+
			"check that name, or set has_more_path", maxRepeats+1, d.style.param)
	}
	return t, nil
}

// move takes the lane past a page whose events are all dealt with.
func (p *page) move(t turn) {
	d, l := p.d, p.lane
	if l.repeats++; t.tally.Sum != l.Sum {
		l.repeats = 0
	}
	l.flying, l.relistings = l.flying-1, 0
	l.Count, l.Sum, l.Again = l.Count+t.tally.Met, t.tally.Sum, false
	d.everOffered = d.everOffered || !t.next.isFirst()
	switch most := d.calendar.MaxResults; {
	case most > 0 && l.Count >= most:
		if !d.halve(l, "it has reached max_results") {
			d.Lost(fmt.Sprintf("events in the range %s may be lost: it has max_results of them, and is too short to halve", l.span))
			d.close(l)
		}
	case t.more:
		p.goOn(t)
	default:
		p.end(t)
	}
}

func (p *page) goOn(t turn) {
	d, l := p.d, p.lane
	if !d.style.numbered {
		l.visit(t.next)
	} else {
		// Pages that were asked ahead follow this one only if the list has stood still. An event that
		// comes again shows that it has moved, and a later poll would not read a window a second time.
		stride := d.style.number(t.next) - d.style.number(l.Token)
		steady := t.tally.Met > 0 && !(t.repeated && d.calendar.On) && d.childReader == nil
		if !steady || stride != l.stride {
			l.discard()
		}
		if steady && (t.tally.Met >= d.Source.Paging.Limit || !l.Token.isFirst()) {
			l.stride = stride
		}
	}
	l.Token = t.next
	// An API that offers a new cursor on every empty page would keep a poll going for ever.
	if !t.said && !d.calendar.Closed && t.tally.Met == 0 && l.pacer.empty >= freeEmptyPages {
		d.poll.postponed = true
		d.warn("endless", "the API keeps offering a next page after empty ones, so each poll ends at an empty page "+
			"and the next goes on from there; set has_more_path to say where the events end")
		return
	}
	l.notBefore = time.Now().Add(l.pacer.gap(d.Log, t.tally.Met == 0, 0))
}

// end closes a lane after its last page, or lets it rest where the next poll can go on.
func (p *page) end(t turn) {
	d, l := p.d, p.lane
	paging := d.Source.Paging
	if !d.everOffered && !t.said && paging.Limit > 0 && t.tally.Met >= paging.Limit && (d.style.isLink || paging.CursorPath != nil) {
		d.warn("full", "a full page came with no next link or cursor, and the API has never offered one; "+
			"if it has more pages, check how this input finds them")
	}
	switch offered := !t.next.isFirst(); {
	case d.calendar.Closed || d.style.numbered || l.Sweep || d.Range != nil:
	case offered:
		l.Again, l.Token, l.Proven, l.Resting = t.next.String() == l.Token.String(), t.next, true, true
	case l.Token.isFirst():
	case d.calendar.On:
		// The watermark is the safer place, unless this token is known to be one to resume from.
		l.Again, l.Resting = true, l.Proven && t.tally.Met == 0
	default:
		l.Again, l.Resting = true, l.Proven || t.tally.Met == 0 && !t.said
	}
	if l.Restarts = 0; l.Resting {
		l.discard()
	} else {
		d.close(l)
	}
}
