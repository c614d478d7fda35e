package paging

import (
	"context"
	"fmt"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A turn is what a good page says of the one after it.
type turn struct {
	tally decode.Tally
	asked string // the link, cursor or number of this page
	next  token  // the first, if none is offered
	same  bool   // next is what was asked
	alike bool   // it has the events of the page before
	full  bool   // it has as many as a page holds
	more  bool
	said  bool // more is the server's own word
	// linked says that the response has a next link in its Link header, whatever the style.
	linked bool
	// body is the response, as far as it was built, and text all of a small one.
	body any
	text []byte
	// stuck says why there is no going on, although there is more.
	stuck error

	// fresh says that some of its events are new, and repeated that some had been seen.
	fresh, repeated bool
	dating          sighting
}

func (p *page) turn(ctx context.Context, request *httpclient.Request, reply *Reply, v verdict) (t turn, err error) {
	d, l := p.d, p.lane
	t.tally, t.linked = v.Records.Tally(), template.NextLink(reply.Header) != ""
	t.body, t.text = reply.Page.Body, reply.Page.JSON
	if t.next, err = d.style.next(ctx, l.Token, reply, t.tally.Met); err != nil {
		return t, err
	}
	if t.more, t.said, err = d.hasMore(ctx, reply); err != nil {
		return t, err
	}
	if t.asked = (token{d.style.sent(l.Token)}).String(); d.style.isLink {
		t.asked = request.URL.String()
	}
	t.same = !t.next.isFirst() && t.next.String() == t.asked
	limit, met := d.Source.Paging.Limit, t.tally.Met
	t.alike, t.full = met > 0 && t.tally.Sum == l.Sum, met > 0 && (met == l.size || limit > 0 && met >= limit)
	if !t.said {
		t.more = !t.next.isFirst() && !t.same && (met > 0 || !d.style.numbered)
	}
	if t.stuck = p.stuck(t); v.Stop && t.stuck != nil {
		t.stuck, t.more = nil, false
	}
	return t, nil
}

// hasMore evaluates has_more_path. Nothing there says nothing, so a misspelt path ends no poll early.
func (d *declared) hasMore(ctx context.Context, reply *Reply) (more, said bool, err error) {
	if reply.Page.Body == nil {
		return false, false, nil
	}
	value, err := first(ctx, d.Source.Paging.HasMorePath, reply.Page.Body)
	if err != nil {
		return false, false, &config.Error{Key: "has_more_path", Err: err}
	}
	if text, ok := value.(string); ok {
		if truth, err := config.ParseBool(text); err == nil {
			return truth, true, nil
		}
	}
	return !isEmpty(value), value != nil, nil
}

// move takes the lane past a page whose events are all dealt with, and says what follows.
func (p *page) move(t turn) (why string) {
	d, l := p.d, p.lane
	if l.repeats++; !t.alike {
		l.repeats = 0
	}
	l.flying, l.relistings = l.flying-1, 0
	l.Count, l.Sum, l.Again = l.Count+t.tally.Met, t.tally.Sum, false
	d.everOffered, d.everMore = d.everOffered || !t.next.isFirst(), d.everMore || t.said && t.more
	d.weigh(l, t)
	switch most := d.calendar.MaxResults; {
	case most > 0 && (l.Count >= most || t.more && t.full && l.Count+t.tally.Met > most): // the next page may be refused
		if d.halve(l, "it has reached max_results") {
			return whyHalved
		}
		if l.Count < most {
			return p.goOn(t)
		}
		d.Lost(fmt.Sprintf("events in the range %s may be lost: it has max_results of them, and is too short to halve", l.span))
		d.close(l)
		return whySkipped
	case d.style.numbered && !l.Token.isFirst() && d.aged(l):
		// Events that leave the start of a list move later ones onto pages that have been read.
		d.startOver(l, "its start has aged out")
		return whyStartOver
	case t.more:
		return p.goOn(t)
	}
	return p.end(t)
}

func (p *page) goOn(t turn) (why string) {
	d, l := p.d, p.lane
	if d.style.numbered {
		p.setStride(t)
	} else {
		l.visit(t.asked)
	}
	l.Token, l.size = t.next, t.tally.Met
	// An API that offers a new cursor on every empty page would keep a poll going for ever.
	if !t.said && !d.calendar.Closed && t.tally.Met == 0 && l.pacer.empty >= freeEmptyPages {
		d.poll.postponed = true
		d.warn("endless", "the API keeps offering a next page after empty ones, so each poll ends at an empty page "+
			"and the next goes on from there; set has_more_path to say where the events end")
		d.reportAged(l)
		return whyEndless
	}
	l.notBefore = time.Now().Add(l.pacer.gap(d.Log, t.tally.Met == 0, 0))
	return d.style.why
}

// setStride decides whether numbered pages are asked ahead. Those that were follow this one only if the
// list has stood still. An event that comes again shows that it has moved, and a later poll would not
// read a window a second time. After a short page, they would most likely be past the end.
func (p *page) setStride(t turn) {
	d, l := p.d, p.lane
	stride := d.style.number(t.next) - d.style.number(l.Token)
	if !t.full || t.repeated && d.calendar.On || d.childReader != nil {
		stride = 0
	}
	if stride != l.stride {
		l.discard()
	}
	l.stride = stride
}

// end closes a lane after its last page, or lets it rest where the next poll can go on.
func (p *page) end(t turn) (why string) {
	d, l := p.d, p.lane
	d.doubtEnd(t)
	d.reportAged(l)
	if p.rests(t) {
		l.discard()
		l.Resting, l.Restarts = true, 0
		return whyResume
	}
	d.close(l)
	switch {
	case t.said:
		return whyNoMore
	case d.style.numbered:
		return whyEmptyPage
	case d.style.why == "":
		return whyOnePage
	}
	return whyNoToken
}
