package paging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"http_loader/internal/client"
	"http_loader/internal/record"
	"http_loader/storage"
)

// A family is a page of items that are being fetched. Its lane stays at that page until all are done.
// Each that is done is saved as seen, so that reading the page again brings only the rest.
type family struct {
	parent *page
	turn   turn
	stop   bool
	scope  scope
	base   *url.URL

	waiting    []item
	unfinished int
}

type item struct {
	text []byte // JSON
	id   storage.ID
}

// startFamily takes a page's records as items to fetch.
func (p *page) startFamily(step Step, t turn, reply *Reply) Step {
	defer step.Records.Close()
	f := &family{parent: p, turn: t, stop: step.Stop, scope: p.d.scope, base: reply.URL}
	ids := step.Records.KeptIDs()
	fresh, i := map[storage.ID]bool{}, 0
	err := step.Records.Each(func(data []byte, _ int) error {
		for line := range bytes.Lines(data) {
			if id := ids[i]; !fresh[id] {
				fresh[id] = true
				f.waiting = append(f.waiting, item{bytes.Clone(line), id})
			}
			i++
		}
		return nil
	})
	if err != nil {
		return p.again(Step{Err: err})
	}
	p.missRefused(step.Records.IDs())
	// Only the items that were done before are seen so far.
	seen := step.Seen[:0]
	for _, s := range step.Seen {
		if !fresh[s.ID] {
			seen = append(seen, s)
		}
	}
	f.unfinished, p.lane.family = len(f.waiting), f
	return f.finished(Step{Moved: true, Seen: seen, ForgetBefore: step.ForgetBefore})
}

// missRefused reports the items that were left when the list was given up, and that it no longer has.
func (p *page) missRefused(listed []storage.ID) {
	gone := map[storage.ID]bool{}
	for _, it := range p.lane.refused {
		gone[it.id] = true
	}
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
	n := min(max(1, d.Source.Children.Batch), len(f.waiting))
	c := &child{d: d, family: f, items: f.waiting[:n]}
	f.waiting = f.waiting[n:]
	return c
}

// A child is the unit for one item or batch.
type child struct {
	d       *declared
	family  *family
	items   []item
	attempt *attempt
	reader  record.Reader
}

func (c *child) Request(ctx context.Context) (*client.Request, *record.Reader, error) {
	if c.attempt != nil {
		return c.attempt.request, &c.reader, nil
	}
	source, s := c.d.Source, c.family.scope
	values := make([]any, len(c.items))
	for i, item := range c.items {
		values[i] = record.Parse(item.text)
	}
	if s.data.Item = values[0]; source.Children.Batch > 0 {
		s.data.Item = values
	}
	request, err := s.request(ctx, source, requestKeys{prefix: "each_", url: source.Children.URL, body: source.Children.Body}, c.family.base)
	if err != nil {
		return nil, nil, err
	}
	c.attempt, c.reader = &attempt{request: request, scope: s}, *c.d.childReader
	if len(values) == 1 {
		// An item without a time has been warned of, and leaves the default as it is.
		value, _ := first(ctx, source.Events.TimePath, values[0])
		if t, err := source.Bodies.TimeFormat.Parse(value); err == nil && record.Fits(t) {
			c.reader.DefaultTime = t
		}
	}
	return request, &c.reader, nil
}

func (c *child) Finish(ctx context.Context, reply *Reply) Step {
	d, f, a := c.d, c.family, c.attempt
	v := d.judge(ctx, a, reply, nil)
	current := f.parent.lane.family == f
	if v.Err != nil && !current {
		f.parent.lane.refused = append(f.parent.lane.refused, c.items...)
		return d.finished(Step{Why: whyRelist})
	}
	if v.Why = whyAgain; v.Retry {
		return v.Step
	}
	c.attempt = nil
	if v.Err != nil && v.action != skipAction {
		return c.failed(v, reply)
	}
	step, done, err := c.take(ctx, v, reply)
	if err = errors.Join(v.seen.err, err); err != nil {
		step.Records.Close()
		return Step{Err: a.explain(err), Why: whyAgain}
	}
	if !current {
		return d.finished(step)
	}
	f.unfinished -= done
	return f.finished(step)
}

// take returns the step that delivers a child's events, and the number of items that are then done.
func (c *child) take(ctx context.Context, v verdict, reply *Reply) (step Step, done int, err error) {
	d, f := c.d, c.family
	// Windows overlap, so another lane may have listed and fetched an item meanwhile.
	left, err := c.unseen(ctx)
	if err != nil {
		return Step{}, 0, err
	}
	if len(left) < len(c.items) {
		f.waiting = append(left, f.waiting...)
		return Step{Moved: true}, len(c.items) - len(left), nil
	}
	step.Moved = true
	_, step.ForgetBefore = d.dating(f.parent.lane)
	if v.action == skipAction {
		d.Lost(fmt.Sprintf("error_action skips %d of the list's items, so their events are lost: %v", len(c.items), v.Err))
	} else {
		step.Records, reply.Page.Records = reply.Page.Records, nil
		step.Seen, err = d.sift(ctx, step.Records, f.turn.dating)
		d.review(step.Records.Tally(), "each_")
	}
	for _, item := range c.items {
		step.Seen = append(step.Seen, storage.Sighting{ID: item.id, At: f.turn.dating.at})
	}
	return step, len(c.items), err
}

func (c *child) unseen(ctx context.Context) (left []item, err error) {
	ids := make([]storage.ID, len(c.items))
	for i, item := range c.items {
		ids[i] = item.id
	}
	dates, err := c.d.lookUp(ctx, ids)
	for i, at := range dates {
		if at == 0 {
			left = append(left, c.items[i])
		}
	}
	return left, err
}

// failed has the child tried again. One that the server refuses may have a link that has expired, so
// the list is read anew for it, as it is when error_action says reset.
func (c *child) failed(v verdict, reply *Reply) Step {
	if v.action == noAction && reply.Status/100 == 4 && !client.Throttled(reply.Status, reply.Header) {
		v.Err = fmt.Errorf("%w; if the item is gone for good, let error_action give skip for this response", v.Err)
	} else if v.action != resetAction {
		return v.Step
	}
	l := c.family.parent.lane
	l.discard()
	l.family, l.refused = nil, slices.Concat(c.items, c.family.waiting)
	l.relistings++
	v.Retry, v.Wait, v.Why = l.relistings == 1, max(v.Wait, restartWait(l.relistings)), whyRelist
	return c.d.givenUp(v.Step)
}
