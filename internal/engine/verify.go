package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/coverage"
	"http_loader/internal/decode"
	"http_loader/internal/engine/async"
	"http_loader/internal/engine/checkpoint"
	"http_loader/internal/engine/status"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/source"
	"http_loader/storage"
	"http_loader/template"
)

const (
	// listingLag is how long after its events' time an item may be listed.
	listingLag = time.Hour
	// usualLag is how late an event may be without its being news.
	usualLag = 5 * time.Minute
	// verifyTries is how often a request may fail. It is too few to open the circuit breaker that the polls share.
	verifyTries = 4
)

// VerifyOptions say what Verify reads, and whom it tells. Its functions are called one at a time.
type VerifyOptions struct {
	From, To time.Time
	// Events, unless nil, is given those from From up to To. They are then not compared with the coverage.
	Events func([]Event) error
	// Progress, unless nil, is called after each response.
	Progress func(Progress)
}

// Progress is how far Verify has come.
type Progress struct {
	Events uint64 `json:"events"`
	Estimate
}

// An Event is one that the API has.
type Event struct {
	ID     storage.ID
	Digest uint32
	// Own is the text of what id_path gives, or empty.
	Own string
	// Variant says that another event has come before it with the same ID.
	Variant bool
	// Pending says that it is so new that the source has yet to read it.
	Pending bool
}

// FieldID returns what the event's id_field is made of.
func (e *Event) FieldID() storage.ID {
	if e.Variant {
		return decode.VersionID(e.ID, e.Digest)
	}
	return e.ID
}

// Naming is what the ids of a source's events are made from.
type Naming struct {
	// IDPath and IDField are the texts of those keys, or empty.
	IDPath, IDField string
	Salt            decode.Salt
	// SharedIDs says that the source takes every event for a variant.
	SharedIDs bool
}

// A Verification is the result of Verify.
type Verification struct {
	// From and To are the range that was read, a little more than was asked for, which a repair reads too.
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Events uint64    `json:"events"`
	// Equal says that every hour passes.
	Equal bool      `json:"equal"`
	Hours []Finding `json:"hours"`

	Naming Naming `json:"-"`
	// Lag is how far beyond an hour the API must be read for all of its events.
	Lag time.Duration `json:"-"`
}

// Gaps returns the runs of hours that reading them again may repair.
func (v *Verification) Gaps() (gaps []template.Window) {
	for i, hour := range v.Hours {
		if !hour.Verdict.Repairable() {
			continue
		}
		end := hour.Start.Add(time.Hour + v.Lag)
		if i > 0 && v.Hours[i-1].Verdict.Repairable() {
			gaps[len(gaps)-1].End = end
		} else {
			gaps = append(gaps, template.Window{Start: hour.Start, End: end})
		}
	}
	return gaps
}

// CheckVerify returns why Verify would refuse a range, if so.
func (s *Source) CheckVerify(from, to time.Time) error {
	if _, err := s.backfiller(); err != nil {
		return err
	}
	if err := s.options.Config.CheckCoverage(); err != nil {
		return fmt.Errorf("%w: %w", ErrNoRange, err)
	}
	_, _, err := pastRange(from, to)
	return err
}

// Verify reads a range from the API, and compares its whole hours with the coverage. It sends through the source's client,
// changes nothing, and lets polling go on.
func (s *Source) Verify(ctx context.Context, o VerifyOptions) (result Verification, err error) {
	defer func() { err = s.secrets.MaskError(err) }()
	defer async.Recover(&err)
	if err := s.CheckVerify(o.From, o.To); err != nil {
		return result, err
	}
	v := &verification{Source: s, VerifyOptions: o, started: time.Now(), due: map[coverage.Hour]uint64{}}
	if !s.stopped() || !s.state.Clustered() || !s.options.Config.Client.Auth.Rotates() {
		return v.run(ctx)
	}
	err = s.Edit(ctx, func(storage.Store) (err error) { // only the holder of the lease may spend a refresh token
		result, err = v.run(ctx)
		return err
	})
	return result, err
}

// stopped reports whether the source has been opened only for its state.
func (s *Source) stopped() bool { return s.options.Mode == checkpoint.Repair }

// A verification is one call of Verify.
type verification struct {
	*Source
	VerifyOptions
	started time.Time
	span    template.Window
	reader  *Source
	abort   context.CancelCauseFunc
	naming  Naming

	// unreadFrom is where the time starts that the source cannot be expected to have read, and due counts the events before that.
	unreadFrom time.Time
	due        map[coverage.Hour]uint64

	events         uint64
	oldest, newest time.Time
}

func (v *verification) run(ctx context.Context) (result Verification, err error) {
	ctx, v.abort = context.WithCancelCause(ctx)
	defer v.abort(nil)
	v.From, v.To, _ = pastRange(v.From, v.To) // it has been checked
	if v.Events == nil {
		v.From, v.To = v.From.Truncate(time.Hour), v.To.Add(time.Hour-1).Truncate(time.Hour)
		if _, err := v.Coverage(ctx, v.From, v.To); err != nil {
			return result, err
		}
	}
	var lag time.Duration
	if v.options.Config.Lists {
		lag = listingLag
	}
	// A bound may leave out its own moment, and an API may go by the time at which it received an event.
	v.span.Start, v.span.End, _ = pastRange(v.From.Add(-time.Second), v.To.Add(max(lag, usualLag)))
	if err := v.openReader(ctx); err != nil {
		return result, err
	}
	defer func() {
		v.reader.client = nil // it is the source's
		err = errors.Join(err, v.reader.Close())
	}()
	if err := v.recallPosition(ctx); err != nil {
		return result, err
	}
	if err := v.read(ctx); err != nil {
		return result, err
	}
	result = Verification{From: v.span.Start, To: v.span.End, Events: v.events, Naming: v.naming, Lag: lag}
	if v.Events != nil {
		return result, v.checkWhole()
	}
	result.Hours, err = v.compareHours(ctx)
	result.Equal = !slices.ContainsFunc(result.Hours, func(f Finding) bool { return !f.Verdict.Passes() })
	return result, err
}

// openReader makes a second source, which reads the range through the client of the first, and keeps no state.
func (v *verification) openReader(ctx context.Context) error {
	c := *v.options.Config
	c.DataDir, c.DataExp = v.state.Dir(), 0
	c.Stop, c.Wait, c.Extension.KeepIDs = nil, nil, v.Events != nil
	c.Extension.Amend(func(_ context.Context, _ *source.Options, step *source.Step) {
		if err := v.observe(step.Records); err != nil {
			v.abort(err)
		}
	})
	first, err := source.Home(ctx, &c)
	if err != nil {
		return err
	}
	o := Options{Config: &c, Log: slog.New(slog.DiscardHandler), Encoding: decode.JSONLines, Once: true, Range: &v.span}
	r := &Source{options: o, secrets: v.secrets, log: o.Log, send: v.sendSparingly}
	r.tracker = &status.Tracker{Log: r.log, Secrets: r.secrets, NoJitter: v.options.NoJitter}
	r.state = checkpoint.New(&c, r.tracker, o.Mode, o.Once, &passingStore{})
	r.tokens = r.state
	if err := r.state.Claim(ctx, httpx.Origin(first.URL)); err != nil {
		return errors.Join(err, r.Close())
	}
	plan := source.Options{
		Config: &c, First: first, Home: first.URL, Log: r.log, Encoding: o.Encoding, SpoolDir: v.state.Dir(), Once: true, Range: o.Range,
		Seen: r.state.Seen, Evicted: r.state.Evicted, Send: r.send, Lost: r.lost, Shown: r.shown, Letters: &r.state.Letters,
	}
	r.planner, r.behindPlanner = source.NewPlanners(plan)
	r.client, v.reader, v.naming = v.client, r, Naming{IDField: c.Bodies.IDField, Salt: plan.Salt()}
	return nil
}

// sendSparingly leaves the polls their share of the rate limit and the quota.
func (v *verification) sendSparingly(ctx context.Context, request *httpclient.Request) (*http.Response, error) {
	if wait, _ := v.client.Spare(); !v.stopped() {
		if err := async.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
	return v.client.Do(ctx, request)
}

// recallPosition finds out how far the source has read. One that has fallen behind is held to where it should be.
func (v *verification) recallPosition(ctx context.Context) error {
	c := v.options.Config
	text, _ := c.PullInterval.Constant()
	interval, _ := config.ParseDuration(text) // a template gives 0
	v.unreadFrom = time.Now().Add(-c.Delay - 2*max(interval, time.Minute) - c.Jitter)
	saved, err := v.state.Saved(ctx)
	if err != nil || len(saved.Position) == 0 {
		return err
	}
	var memory source.Memory
	if err := errors.Join(source.Unmarshal(saved.Position, &memory), v.reader.planner.Restore(saved.Position)); err != nil {
		return fmt.Errorf("%w: %w", storage.ErrCorrupt, err)
	}
	v.naming.SharedIDs = memory.SharedIDs
	if read := v.reader.planner.Watermark(); read.After(v.unreadFrom) {
		v.unreadFrom = read
	}
	return nil
}

// read runs the reader to its end, and has it go on after failures that may pass.
func (v *verification) read(ctx context.Context) error {
	var failures int
	for {
		before := v.reader.Status().LastSuccess
		err := v.reader.Run(ctx, &discard{})
		after := v.reader.Status()
		if after.LastSuccess.After(before) {
			failures = 0
		}
		failures++
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil:
			return nil
		case failures == verifyTries, after.DeadLetters > 0, refused(v.reader.Exchanges()):
			return fmt.Errorf("the range could not be read to its end: %w", err)
		}
		if err := async.Sleep(ctx, time.Second<<(2*(failures-1))); err != nil {
			return context.Cause(ctx)
		}
	}
}

// refused reports whether the last exchange was answered in a way that waiting does not change.
func refused(exchanges []status.Exchange) bool {
	if len(exchanges) == 0 {
		return true
	}
	code := exchanges[0].Status
	return code/100 == 4 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
}

// checkWhole refuses a reading that has passed over events, as an export would then seem to have them.
func (v *verification) checkWhole() error {
	if st := v.reader.Status(); st.LostRanges > 0 {
		return errors.New("the API did not give all of the range: " + st.LastLoss)
	}
	return nil
}

// observe takes the records of a step.
func (v *verification) observe(records *decode.Batch) error {
	var times []time.Time
	if v.Events != nil {
		times = make([]time.Time, len(records.IDs()))
	}
	records.EachEvent(func(i int, at time.Time, _ uint64, kept bool) {
		if times != nil && i < len(times) {
			times[i] = at
		}
		if !kept || at.Before(v.From) || !at.Before(v.To) {
			return
		}
		v.events++
		v.oldest = source.Sooner(v.oldest, at)
		if at.After(v.newest) {
			v.newest = at
		}
		if at.Before(v.unreadFrom.Add(-usualLag)) {
			v.due[coverage.HourOf(at)]++
		}
	})
	if v.Progress != nil {
		read := max(v.reader.planner.Watermark().Sub(v.span.Start), v.newest.Sub(v.oldest))
		v.Progress(Progress{v.events, estimate(read, v.span.End.Sub(v.span.Start), v.started)})
	}
	if v.Events == nil || records.Len() == 0 {
		return nil
	}
	if records.IDs() == nil {
		return fmt.Errorf("%w: its events have no ids to look for in an export; set each_id_path", ErrNoRange)
	}
	return v.Events(v.eventsOf(records, times))
}

// eventsOf returns those that lie in the range, or have no time.
func (v *verification) eventsOf(records *decode.Batch, times []time.Time) []Event {
	events, fields := make([]Event, 0, records.Len()), records.FieldIDs()
	own, path := records.OwnIDs()
	v.naming.IDPath = path
	for i, id := range records.IDs() {
		if at := times[i]; records.Kept(i) && (at.IsZero() || !at.Before(v.From) && at.Before(v.To)) {
			events = append(events, Event{
				ID: id, Digest: records.Digests()[i], Own: v.secrets.Mask(own[i]),
				Variant: fields != nil && fields[i] != id, Pending: !at.Before(v.unreadFrom),
			})
		}
	}
	return events
}

// compareHours reads the coverage last, so that it has all that was delivered meanwhile.
func (v *verification) compareHours(ctx context.Context) ([]Finding, error) {
	fresh, err := v.reader.Coverage(ctx, v.From, v.To)
	if err != nil {
		return nil, err
	}
	saved, err := v.Coverage(ctx, v.From, v.To)
	findings := make([]Finding, len(saved))
	for i, row := range saved {
		var due *uint64
		if row.Start.Add(time.Hour).After(v.unreadFrom) { // in an earlier hour, recent events could make up for missing ones
			due = new(v.due[coverage.HourOf(row.Start)])
		}
		findings[i] = compare(row, fresh[i], due)
	}
	return findings, err
}

// discard is a sink that delivers to nowhere.
type discard struct{ writes atomic.Uint64 }

func (d *discard) Ready(context.Context) error               { return nil }
func (d *discard) Delivered(context.Context) (uint64, error) { return d.writes.Load(), nil }

func (d *discard) Write(context.Context, []byte, int) error {
	d.writes.Add(1)
	return nil
}

func (d *discard) Reset(context.Context) error {
	d.writes.Store(0)
	return nil
}
