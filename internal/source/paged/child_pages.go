package paged

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/storage"
	"http_loader/template"
)

// A child's pages are read one by one, each by a task of its own, and its items are saved as seen with the last. How
// far it has come is not saved: after a restart it is read from its first page again. So that this repeats no events,
// each page but the last leaves a receipt among the seen ids.

const (
	whyChildPage   = "the child has another page"
	adviceOnOffers = "set each_pagination to how a child pages, or to none if it does not"
)

// letterReceiptLife is how much longer the receipts of a letter are kept, as its tries are up to a day apart.
const letterReceiptLife = 48 * time.Hour

var errEmptyPages = fmt.Errorf("%w: the child offers page after page with no events; set each_pagination, with an "+
	"each_has_more_path that says where they end", source.ErrStuck)

// childPages is how far the pages of an item or a batch have been read.
type childPages struct {
	// key stands for so many items.
	key      storage.ID
	items    int
	isLetter bool
	childPlace
}

// A childPlace is the page to ask for, and what those before it have shown. The zero childPlace is the first page.
type childPlace struct {
	by    *pagination // nil until the first page is passed
	token style.Token
	trail source.Trail
	// passed counts the pages before, of which the last had the likeness. failedAt is that count at the last failure.
	passed, failedAt int
	likeness         uint32
	// scrolls says that one token has brought page after page, so the server keeps the place. spent says that an attempt
	// at this page has failed, which may have used the page up.
	scrolls, spent bool
}

// A turn is what a child's page says of the next. The zero turn is that of a last page.
type turn struct {
	by    *pagination
	tally decode.Tally
	asked string
	next  style.Token
	// more says that a page follows. With startOver, that is the first.
	more, startOver bool
	// same says that the page offers the token that it was asked for with, and alike that it has the events of the
	// page before. repeated says that its events are not to be delivered, as they have been or will be.
	same, alike, repeated bool
}

func newChildPages(items []item) *childPages {
	return &childPages{key: keyOf(items), items: len(items)}
}

func keyOf(items []item) storage.ID {
	if len(items) == 1 {
		return items[0].id
	}
	var ids []byte
	for _, it := range items {
		ids = append(ids, it.id[:]...)
	}
	return hashedID(ids)
}

func hashedID(text []byte) (id storage.ID) {
	sum := sha256.Sum256(text)
	return storage.ID(sum[:len(id)])
}

// lead reports whether the first of some items are those whose pages these are.
func (p *childPages) lead(items []item) bool {
	return len(items) >= p.items && keyOf(items[:p.items]) == p.key
}

func (p *childPages) restart() { p.childPlace = childPlace{} }

// pass moves on to the page that follows.
func (p *childPages) pass(t turn) {
	if t.startOver {
		p.restart()
		return
	}
	p.trail.Pass(t.asked, t.alike)
	p.trail.Gap(slog.New(slog.DiscardHandler), t.tally.Met == 0, 0) // only to count the empty ones
	p.by, p.token, p.passed, p.likeness = t.by, t.next, p.passed+1, t.tally.Likeness
	p.scrolls, p.spent = p.scrolls || t.same, false
}

// fail decides where the attempt after a failure starts: at the same page, unless the way there may be at fault.
func (p *childPages) fail(r *source.Response) {
	switch {
	case errors.Is(r.Err, errEmptyPages):
		p.trail = source.Trail{}
	case errors.Is(r.Err, source.ErrStuck), suspectsLink(r), p.isLetter && p.failedAt == p.passed:
		p.restart()
	}
	p.failedAt = p.passed
}

// address points a rendered request at the child's page.
func (q *itemRequest) address(r *httpclient.Request) error {
	own := &q.planner.childPaging
	var params []source.Param
	if own.common.Limit > 0 {
		params = append(params, source.Param{Name: own.common.LimitParam, Value: own.common.Limit})
	}
	by := cmp.Or(q.pages.by, own)
	if params == nil && by.style.Next == nil {
		return nil
	}
	return by.style.Address(r, q.pages.token, params)
}

// follow finds what follows a good page. An error fails that page.
func (q *itemRequest) follow(ctx context.Context, reply *source.Reply) (err error) {
	p := q.pages
	t := turn{by: p.by}
	if t.by == nil {
		t.by = q.planner.pagingOf(ctx, reply)
	}
	if t.by == nil {
		return nil
	}
	s := t.by.style
	t.tally, t.asked = reply.Page.Records.Tally(), template.Format(s.Sent(p.token))
	if s.IsLink {
		t.asked = q.attempt.Request.URL.String()
	}
	t.next, err = s.Next(ctx, p.token, reply, t.tally.Met)
	if err != nil {
		return err
	}
	more, said, err := t.by.saysMore(ctx, reply)
	if err != nil {
		return err
	}
	hasEvents := t.tally.Met > 0
	t.same = !t.next.IsFirst() && t.next.String() == t.asked
	t.alike = hasEvents && p.passed > 0 && t.tally.Likeness == p.likeness
	switch {
	case said:
		t.more = more
	case s.Numbered:
		t.more = hasEvents
	case t.same: // it may be a scroll, which is followed while it brings other events
		t.more = hasEvents && p.passed > 0 && !t.alike
	default:
		t.more = !t.next.IsFirst()
	}
	t.repeated = t.same && t.alike
	if t.alike && p.passed == 1 && q.inherits(t.by) && source.NeedOf(t.by.hasMore).OnlyLengths() {
		t.more, t.repeated = false, true // it was only as long as a full page of the list, and is not paged
	}
	mayScroll := p.scrolls || t.same || !s.Numbered && !hasEvents && !t.more
	if p.spent && p.passed > 0 && mayScroll {
		q.turn = turn{more: true, startOver: true, repeated: true}
		return nil
	}
	if err := q.whyStuck(t, said); err != nil {
		return err
	}
	q.turn = t
	return nil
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
func (q *itemRequest) whyStuck(t turn, said bool) error {
	p, s := q.pages, t.by.style
	param, hasMore := cmp.Or(s.Param, "the link or cursor"), t.by.common.Prefix+"has_more_path"
	advice := "check that name, or set each_has_more_path"
	if q.inherits(t.by) {
		advice = adviceOnOffers
	}
	switch {
	case !t.more && !said && t.repeated && p.passed == 1 && t.tally.Met > 1:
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
		return nil
	case p.trail.Endless(t.tally.Met == 0, false):
		return errEmptyPages
	}
	return p.trail.Check(t.next.String(), t.alike, param, advice)
}

// checkReceipt has a step save the receipt of a page after which there is another, and notes if it was there before.
func (q *itemRequest) checkReceipt(ctx context.Context, step *source.Step) error {
	tally := q.turn.tally
	if tally.Met == 0 {
		return nil
	}
	receipt := hashedID(fmt.Appendf(nil, "page %d of %x: %d %d %d", q.pages.passed, q.pages.key, tally.Met, tally.Sum, tally.Likeness))
	dates, err := q.planner.LookUp(ctx, []storage.ID{receipt})
	if err != nil {
		return err
	}
	at := max(q.dating.At, q.planner.dating(time.Now()).At)
	if q.pages.isLetter {
		at += uint32(letterReceiptLife / time.Second)
	}
	q.turn.repeated = dates[0] != 0
	step.Seen = append(step.Seen, storage.Sighting{ID: receipt, At: at})
	return nil
}
