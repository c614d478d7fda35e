package paging

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/storage"
	"http_loader/template/budget"
)

// A listing is what the request for an item is made from, beside the item.
type listing struct {
	scope  scope
	base   *url.URL
	dating sighting
	// bookmark is where its page is.
	bookmark bookmark
}

// A family is a page of items that are being fetched. Its lane stays at that page until each is done or
// in the dead-letter queue. Such an item is saved as seen, so that reading the page again brings only the rest.
type family struct {
	listing
	parent *page
	turn   turn
	stop   bool
	// listedAt and listedAfter say when the page came, by the clock and in the order of attempts.
	listedAt    time.Time
	listedAfter moment

	waiting    []item
	unfinished int
}

type item struct {
	text []byte // JSON
	id   storage.ID
}

// itemsOf returns those of a page's records that are wanted, each once.
func itemsOf(records *decode.Batch, wanted func(storage.ID) bool) (items []item, err error) {
	ids := records.KeptIDs()
	taken, i := map[storage.ID]bool{}, 0
	err = records.Each(func(data []byte, _ int) error {
		for line := range bytes.Lines(data) {
			if id := ids[i]; !taken[id] && wanted(id) {
				taken[id] = true
				items = append(items, item{bytes.Clone(line), id})
			}
			i++
		}
		return nil
	})
	return items, err
}

func idsOf(items []item) map[storage.ID]bool {
	ids := make(map[storage.ID]bool, len(items))
	for _, it := range items {
		ids[it.id] = true
	}
	return ids
}

// startFamily takes a page's records as items to fetch, but for those that are in the dead-letter queue.
func (p *page) startFamily(ctx context.Context, step Step, t turn, reply *Reply, queued []item) Step {
	defer step.Records.Close()
	d := p.d
	f := &family{
		listing: listing{d.scope, reply.URL, t.dating, p.lane.bookmark}, parent: p, turn: t, stop: step.Stop,
		listedAt: reply.ReceivedAt, listedAfter: d.triage.now,
	}
	isQueued := idsOf(queued)
	var err error
	if f.waiting, err = itemsOf(step.Records, func(id storage.ID) bool { return !isQueued[id] }); err != nil {
		return p.again(Step{Err: err})
	}
	if d.spot != nil {
		d.spot(f.listing, f.waiting, queued)
		f.waiting = nil
	} else if err := d.refreshLetters(ctx, f.listing, queued, ""); err != nil {
		return p.again(Step{Err: err})
	}
	p.missRefused(step.Records.IDs())
	isWaiting := idsOf(f.waiting)
	seen := slices.DeleteFunc(step.Seen, func(s storage.Sighting) bool { return isWaiting[s.ID] })
	f.unfinished, p.lane.family = len(f.waiting), f
	// A page that only brings failing children again is no progress, and must not pass for a recovery.
	moved := f.unfinished == 0 || len(seen) > 0 || d.triage.streak == 0
	return f.finished(Step{Moved: moved, Seen: seen, ForgetBefore: step.ForgetBefore})
}

// missRefused reports the items that were left when the list was given up, and that it no longer has.
func (p *page) missRefused(listed []storage.ID) {
	gone := idsOf(p.lane.refused)
	for _, id := range listed {
		delete(gone, id)
	}
	if p.lane.refused = nil; len(gone) > 0 {
		p.d.Lost(fmt.Sprintf("%d of the list's items could not be fetched and are no longer on their page, "+
			"so their events may be lost", len(gone)))
	}
}

// finished completes the step of the page or of a child, and moves the lane once no item is left.
func (f *family) finished(step Step) Step {
	if step.Why = whyItems; f.unfinished == 0 {
		f.parent.lane.family, step.Stop = nil, f.stop
		step.Why = f.parent.move(f.turn)
	}
	return f.parent.d.finished(step)
}

// next returns the unit for the next item or batch, or nil. The family may be nil.
func (f *family) next(d *declared) *child {
	if f == nil || len(f.waiting) == 0 {
		return nil
	}
	n := d.triage.batchSize(f.waiting, max(1, d.Source.Children.Batch))
	c := &child{itemRequest: itemRequest{d: d, listing: f.listing, items: f.waiting[:n]}, family: f}
	f.waiting = f.waiting[n:]
	return c
}

// withdraw spares the lanes an item that was fetched out of turn. A family keeps its last one, as it takes a
// unit to move the lane.
func (d *declared) withdraw(id storage.ID) {
	is := func(it item) bool { return it.id == id }
	for _, l := range d.lanes {
		l.refused = slices.DeleteFunc(l.refused, is)
		if f := l.family; f != nil && f.unfinished > 1 && slices.ContainsFunc(f.waiting, is) {
			f.waiting = slices.DeleteFunc(f.waiting, is)
			f.unfinished--
		}
	}
}

// An itemRequest is what the units that fetch an item or a batch have in common.
type itemRequest struct {
	listing
	d       *declared
	items   []item
	attempt *attempt
	reader  decode.Reader
	sent    moment
}

func (r *itemRequest) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	if r.sent = r.d.triage.now; r.attempt != nil {
		return r.attempt.request, &r.reader, nil
	}
	source, s := r.d.Source, r.scope
	values := make([]any, len(r.items))
	for i, item := range r.items {
		values[i] = decode.Parse(item.text)
	}
	if s.data.Item = values[0]; source.Children.Batch > 0 {
		s.data.Item = values
	}
	request, err := s.request(ctx, source, requestKeys{prefix: "each_", url: source.Children.URL, body: source.Children.Body}, r.base)
	if err != nil {
		return nil, nil, err
	}
	r.attempt, r.reader = &attempt{request: request, scope: s}, *r.d.childReader
	if len(values) == 1 {
		// An item without a time has been warned of, and leaves the default as it is.
		value, err := first(ctx, source.Events.TimePath, values[0])
		if budget.Exceeded(err) {
			r.attempt = nil
			return nil, nil, &config.Error{Key: "time_path", Err: err}
		}
		if t, err := source.Bodies.TimeFormat.Parse(value); err == nil && decode.Fits(t) {
			r.reader.DefaultTime = t
		}
	}
	return request, &r.reader, nil
}

// rendered returns the request's unit, in a form that fails like any other if there is no request to make.
func (r *itemRequest) rendered(ctx context.Context, unit Unit) Unit {
	if _, _, err := r.Request(ctx); err != nil {
		return unrendered{unit, "each_url", err}
	}
	return unit
}

// An unrendered is a unit whose reply is the error of its templates.
type unrendered struct {
	Unit
	key string
	err error
}

func (u unrendered) Prepare(context.Context) (func(context.Context) *Reply, error) {
	return func(context.Context) *Reply { return &Reply{Err: u.err} }, nil
}

func (u unrendered) String() string { return u.key }

func (r *itemRequest) judge(ctx context.Context, reply *Reply) verdict {
	if r.attempt == nil {
		return verdict{Step: Step{Err: reply.Err}}
	}
	r.d.triage.count(reply)
	v := r.d.judge(ctx, r.attempt, reply, nil)
	if v.Err == nil && v.seen.err != nil {
		v.Err = r.attempt.explain(v.seen.err)
	}
	return v
}

// take returns the step that delivers the events of a reply that is good, or that error_action skips.
func (r *itemRequest) take(ctx context.Context, v verdict, reply *Reply) (Step, error) {
	d, step := r.d, r.done()
	if v.action == skipAction {
		d.Lost(fmt.Sprintf("error_action skips %d of the list's items, so their events are lost: %v", len(r.items), v.Err))
		return step, nil
	}
	seen, err := d.sift(ctx, reply.Page.Records, r.dating)
	if err != nil {
		return Step{}, err
	}
	step.Records, reply.Page.Records = reply.Page.Records, nil
	step.Seen = append(seen, step.Seen...)
	d.review(step.Records.Tally(), "each_")
	return step, nil
}

// done returns the step that saves the items as seen.
func (r *itemRequest) done() Step {
	step := Step{Moved: true}
	_, step.ForgetBefore = r.d.dating(&lane{})
	for _, item := range r.items {
		step.Seen = append(step.Seen, storage.Sighting{ID: item.id, At: r.dating.at})
	}
	return step
}

// unseen returns the items that are not done. Windows overlap, so another lane may have listed and fetched
// one meanwhile.
func (r *itemRequest) unseen(ctx context.Context) (left []item, err error) {
	ids := make([]storage.ID, len(r.items))
	for i, item := range r.items {
		ids[i] = item.id
	}
	dates, err := r.d.lookUp(ctx, ids)
	for i, at := range dates {
		if at == 0 {
			left = append(left, r.items[i])
		}
	}
	return left, err
}

// A child is the unit for a family's next item or batch.
type child struct {
	itemRequest
	family *family
}

func (c *child) Finish(ctx context.Context, reply *Reply) Step {
	d, l := c.d, c.family.parent.lane
	v := c.judge(ctx, reply)
	if v.Err != nil && l.family != c.family {
		l.refused = append(l.refused, c.items...)
		return d.finished(Step{Why: whyRelist})
	}
	// Where there was no response it is asked again in any case, and each attempt should count as a failure.
	if v.Why = whyAgain; v.Retry && (reply.Err == nil || d.Once) {
		return v.Step
	}
	failed := v.Err != nil && v.action != skipAction
	if failed && concernsAll(v.Step, reply) && v.action != resetAction {
		c.attempt = nil
		return v.Step
	}
	left, err := c.unseen(ctx)
	switch {
	case err != nil:
		return Step{Err: err, Why: whyAgain}
	case len(left) < len(c.items):
		c.family.waiting = append(left, c.family.waiting...)
		return c.finished(Step{Moved: true}, len(c.items)-len(left))
	case failed:
		return c.failed(ctx, v, reply)
	}
	step, err := c.take(ctx, v, reply)
	if err != nil {
		return Step{Err: err, Why: whyAgain}
	}
	if v.Err == nil {
		d.triage.succeeded(&c.itemRequest)
	}
	d.triage.forget(c.items)
	return c.finished(step, len(c.items))
}

// finished completes the step by which a number of the items are done.
func (c *child) finished(step Step, done int) Step {
	if c.family.parent.lane.family != c.family {
		return c.d.finished(step)
	}
	c.family.unfinished -= done
	return c.family.finished(step)
}

// putBack has the items wait for another unit.
func (c *child) putBack(step Step) Step {
	c.family.waiting = slices.Concat(c.items, c.family.waiting)
	c.d.flying--
	step.GivenUp = true
	return step
}

// relist gives the family up, so that its page is read anew.
func (c *child) relist(step Step) Step {
	l := c.family.parent.lane
	l.discard()
	l.family, l.refused = nil, slices.Concat(c.items, c.family.waiting)
	l.relistings++
	step.Why = whyRelist
	return c.d.givenUp(step)
}
