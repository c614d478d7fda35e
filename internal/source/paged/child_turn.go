package paged

import (
	"cmp"
	"context"
	"fmt"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/template"
)

// maxScrollStarts bounds how often in a row a child's scroll is started over without a failure being reported.
const maxScrollStarts = 3

// A turn is what a child's page says of the next. The zero turn is that of a last page.
type turn struct {
	by    *pagination
	tally decode.Tally
	asked string
	next  style.Token
	// more says that a page follows. With said, has_more_path has decided that. With onTrial, that page is asked for only
	// to see whether there is one.
	more, said, onTrial bool
	// startOver says that it is the first, with a limit of its own unless that is 0.
	startOver bool
	limit     int
	// same says that the page offers the token that it was asked for with, and alike that it has the events of the
	// page before. repeated says that its events are not to be delivered, as they have been or will be.
	same, alike, repeated bool
}

// place names the page for the child's trail. In a scroll, only their events tell pages apart.
func (t turn) place() string {
	if t.same {
		return fmt.Sprint(t.asked, " ", t.tally.Likeness)
	}
	return t.asked
}

func startingOver(limit int) turn {
	return turn{more: true, startOver: true, repeated: true, limit: limit}
}

// childHabits is what children have shown of their paging since the source was started.
type childHabits struct {
	// largest is the most events that a page has had.
	largest int
	// checked says that a link or a cursor has been found, or that no request can show whether one would be.
	checked bool
}

// follow finds what follows a good page. An error fails that page.
func (q *itemRequest) follow(ctx context.Context, reply *source.Reply) error {
	p := q.pages
	by := p.by
	if by == nil {
		by = q.planner.pagingOf(ctx, reply)
	}
	if by == nil {
		return nil
	}
	t, err := q.turnOf(ctx, by, reply)
	if err != nil {
		return err
	}
	mayScroll := p.scrolls || t.same || !by.style.Numbered && t.tally.Met == 0 && !t.more
	if p.spent && p.passed > 0 && mayScroll && !by.style.Numbered {
		p.scrollStarts++
		if p.scrollStarts > maxScrollStarts {
			p.scrollStarts = 0
			return fmt.Errorf("%w: a page of the child's scroll has to be asked for twice each time, and may be used up by then", source.ErrStuck)
		}
		q.turn = startingOver(0)
		return nil
	}
	if err := q.whyStuck(t); err != nil {
		return err
	}
	if !q.inherits(by) {
		t, err = q.checkEnd(t, reply)
	}
	if err == nil {
		q.turn = t
	}
	return err
}

// turnOf returns what a page seems to say.
func (q *itemRequest) turnOf(ctx context.Context, by *pagination, reply *source.Reply) (t turn, err error) {
	p, s := q.pages, by.style
	t = turn{by: by, tally: reply.Page.Records.Tally(), asked: template.Format(s.Sent(p.token))}
	if s.IsLink {
		t.asked = q.attempt.Request.URL.String()
	}
	t.next, err = s.Next(ctx, p.token, reply, t.tally.Met)
	if err != nil {
		return t, err
	}
	t.more, t.said, err = by.saysMore(ctx, reply)
	t.same = !t.next.IsFirst() && t.next.String() == t.asked
	t.alike = p.passed > 0 && p.trail.Alike(t.tally)
	t.repeated = t.same && t.alike
	// A child that was only as long as a full page of the list is not paged, and a server may answer past the end with
	// its last page.
	guessed := p.onTrial || p.passed == 1 && q.inherits(by) && source.NeedOf(by.hasMore).OnlyLengths()
	switch {
	case t.alike && guessed:
		t.more, t.said, t.repeated = false, true, true
	case t.said:
	case s.Numbered:
		t.more = t.tally.Met > 0
	case t.same: // it may be a scroll, which is followed while it brings other events
		t.more = t.tally.Met > 0 && p.passed > 0 && !t.alike
	default:
		t.more = !t.next.IsFirst()
	}
	return t, err
}

// checkEnd goes on from what seems to be a child's last page, if that is as large as any and so may have been cut short.
func (q *itemRequest) checkEnd(t turn, reply *source.Reply) (turn, error) {
	p, h, met, body := q.pages, &q.planner.triage.pages, t.tally.Met, reply.Page.Body
	suspect := !t.more && !t.repeated && met >= max(h.largest, 2)
	h.largest, h.checked = max(h.largest, met), h.checked || !t.next.IsFirst()
	switch {
	case p.limit > 0 && !h.checked && met == p.limit:
		return t, fmt.Errorf("%w: no link or cursor is found in a child's page of %d events, though there are more; "+
			"check each_pagination and its keys", source.ErrStuck, met)
	case p.limit > 0 && !h.checked: // the server ignores the limit
		h.checked = true
	case !suspect:
	case !t.next.IsFirst():
		// has_more_path goes by the size of a page, which the server may cap.
		t.onTrial = !t.same && met >= leastCap/2 && readsList(source.NeedOf(t.by.hasMore), body)
		t.more = t.onTrial
	case !h.checked && t.by.common.Limit > 0 && !hasScalars(t.by.style.Need, body) && !hasScalars(source.NeedOf(t.by.hasMore), body):
		return startingOver(met - 1), nil // to fewer events than there are, a link or a cursor must come
	}
	return t, nil
}

// inherits reports whether a child is paged in a way that no each_ key has asked for.
func (q *itemRequest) inherits(by *pagination) bool { return by != &q.planner.childPaging }

// adviseOnPage adds to the error of a later page that the server refuses.
func (q *itemRequest) adviseOnPage(r *source.Response) {
	switch by := q.pages.by; {
	case by == nil || !r.Refused():
	case q.inherits(by):
		r.Advise("this is page %d of a child that has offered it; if that was no offer, %s", q.pages.passed+1, adviceOnOffers)
	case by.style.Numbered:
		r.Advise("if that is how the API answers past a child's last page, set each_has_more_path")
	}
}

// whyStuck says why there is no going on from a child's page, if that is so and there is reason to.
func (q *itemRequest) whyStuck(t turn) error {
	p, s := q.pages, t.by.style
	param, hasMore := cmp.Or(s.Param, "the link or cursor"), t.by.common.Prefix+"has_more_path"
	advice := "check that name, or set each_has_more_path"
	if q.inherits(t.by) {
		advice = adviceOnOffers
	}
	switch {
	case !t.more && !t.said && t.repeated && p.passed == 1 && t.tally.Met > 1:
		return fmt.Errorf("%w: the server answers a child's cursor with the page that offered it, so it ignores %s; %s",
			source.ErrStuck, param, advice)
	case !t.more:
		return nil
	case t.next.IsFirst():
		return fmt.Errorf("%w: %s says that the child has more, but it gives no link or cursor to that; %s", source.ErrStuck, hasMore, advice)
	case q.inherits(t.by) && !s.IsLink && s.Param == "":
		return fmt.Errorf("%w: the child offers a cursor, and no key says where to send it; %s", source.ErrStuck, advice)
	case s.ByEvents && !q.reader.Events.Counts():
		return config.Errorf("each_records", "%s", uncounted)
	case t.same && (t.alike || t.tally.Met == 0):
		return fmt.Errorf("%w on one cursor: %s says that the child has more, but the next page is this one", source.ErrStuck, hasMore)
	case t.same:
		return p.trail.Check(t.place(), false, param, advice)
	case p.trail.Endless(t.tally.Met == 0, false):
		return errEmptyPages
	}
	return p.trail.Check(t.next.String(), t.alike, param, advice)
}
