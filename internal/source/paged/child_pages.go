package paged

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"http_loader/internal/httpclient"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/storage"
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
	// scrollStarts counts the times that its scroll has been started over.
	scrollStarts int
	childPlace
}

// A childPlace is the page to ask for, and what those before it have shown. The zero childPlace is the first page.
type childPlace struct {
	by    *pagination // nil until the first page is passed
	token style.Token
	trail source.Trail
	// passed counts the pages before. failedAt is that count at the last failure.
	passed, failedAt int
	// limit, unless 0, is asked for in place of each_limit. onTrial is as in the turn that has led here.
	limit   int
	onTrial bool
	// scrolls says that one token has brought page after page, so the server keeps the place. spent says that an attempt
	// at this page has failed, which may have used the page up.
	scrolls, spent bool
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

// isBegun reports whether the next task would miss anything if it started afresh.
func (p *childPages) isBegun() bool { return p.passed > 0 || p.limit > 0 || p.scrollStarts > 0 }

func (p *childPages) restart() { p.childPlace = childPlace{} }

// pass moves on to the page that follows.
func (p *childPages) pass(t turn) {
	if t.startOver {
		p.childPlace = childPlace{limit: t.limit}
		return
	}
	p.trail.Pass(t.place(), t.alike)
	p.trail.Saw(t.tally)
	p.trail.Gap(slog.New(slog.DiscardHandler), t.tally.Met == 0, 0) // only to count the empty ones
	p.by, p.token, p.passed, p.onTrial = t.by, t.next, p.passed+1, t.onTrial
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
		params = append(params, source.Param{Name: own.common.LimitParam, Value: cmp.Or(q.pages.limit, own.common.Limit)})
	}
	by := cmp.Or(q.pages.by, own)
	if params == nil && by.style.Next == nil {
		return nil
	}
	return by.style.Address(r, q.pages.token, params)
}

// versions returns those that a page's events are held against. One with the events of the page before is a run of its own.
func (q *itemRequest) versions() *source.Versions {
	if q.turn.alike {
		return &source.Versions{}
	}
	return &q.pages.trail.Versions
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
	if q.turn.repeated {
		q.pages.trail.Versions.Unknown = true
	}
	step.Seen = append(step.Seen, storage.Sighting{ID: receipt, At: at})
	return nil
}
