package paging

import (
	"bytes"
	"context"
	"fmt"
	"net/url"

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
	dating sighting

	waiting    []item
	unfinished int
}

type item struct {
	text []byte // JSON
	id   storage.ID
}

// startFamily takes a page's records as items to fetch.
func (p *page) startFamily(step Step, t turn, reply *Reply, dating sighting) Step {
	defer step.Records.Close()
	f := &family{parent: p, turn: t, stop: step.Stop, scope: p.d.scope, base: reply.URL, dating: dating}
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
		return Step{Err: err}
	}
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

// finished completes the step of the page or of a child, and moves the lane once no item is left.
func (f *family) finished(step Step) Step {
	if f.unfinished == 0 {
		f.parent.lane.family, step.Stop = nil, f.stop
		f.parent.move(f.turn)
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
	d, a := c.d, c.attempt
	v := d.judge(ctx, a, reply, nil)
	if v.Retry {
		return v.Step
	}
	c.attempt = nil
	step := Step{Moved: true}
	switch {
	case v.action == skipAction:
		d.Lost(fmt.Sprintf("error_action skips %d of the list's items, so their events are lost: %v", len(c.items), v.Err))
	case v.Err != nil:
		return c.failed(v, reply)
	case v.seen.err != nil:
		return Step{Err: a.explain(v.seen.err)}
	default:
		var err error
		if step.Seen, err = d.sift(ctx, reply.Page.Records, c.family.dating); err != nil {
			return Step{Err: err}
		}
		step.Records, reply.Page.Records = reply.Page.Records, nil
		d.review(step.Records.Tally(), "each_")
	}
	for _, item := range c.items {
		step.Seen = append(step.Seen, storage.Sighting{ID: item.id, At: c.family.dating.at})
	}
	if c.family.parent.lane.family != c.family {
		return d.finished(step)
	}
	c.family.unfinished -= len(c.items)
	return c.family.finished(step)
}

// failed has the child tried again. One that the server refuses may have a link that has expired, so
// the list is read anew for it, as it is when error_action says reset.
func (c *child) failed(v verdict, reply *Reply) Step {
	l := c.family.parent.lane
	if v.action == noAction && reply.Status/100 == 4 && !client.Throttled(reply.Status, reply.Header) {
		v.Err = fmt.Errorf("%w; if the item is gone for good, let error_action give skip for this response", v.Err)
	} else if v.action != resetAction {
		return v.Step
	}
	if l.family == c.family {
		l.family = nil
		l.discard()
		l.relistings++
	}
	step := c.d.finished(v.Step)
	step.GivenUp, step.Wait = true, max(step.Wait, restartWait(l.relistings))
	return step
}
