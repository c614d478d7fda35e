package paged

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/source"
	"http_loader/storage"
)

// Triage tells a child that is at fault from an API that is down:
//
//  1. A child fails, and is asked for again after the backoff.
//  2. From its second failure on, another child is fetched before each attempt, as a probe. That is one
//     that has succeeded since the trouble began, the control, or else one that a look-ahead finds in the list.
//  3. If the probe succeeds and the child then fails again, it is at fault. A batch is halved, and a single
//     item goes to the dead-letter queue. Otherwise the backoff grows, and the position holds.
//
// Failures come in bursts, so for a while after such a verdict the steps follow each other without a backoff.
// Nothing of this is saved: a restart begins at step 1.

const (
	// failuresToProbe is how often a child fails before it is compared with another. A failure that took
	// slowFailure or longer is enough by itself.
	failuresToProbe = 2
	slowFailure     = 10 * time.Second
	// controlLife is how long after its first success a child is used as a probe. A cache may go on serving
	// it when nothing else can be had.
	controlLife = 10 * time.Minute
	// burstLength is how long after a verdict a failure is taken for part of the same burst.
	burstLength = time.Minute
	// freshListing is the age up to which a link is not suspected of having expired.
	freshListing = 5 * time.Second
	// maxTries bounds the failures in a row, and the relistings of a page, that go without a backoff, and
	// that a single poll puts up with.
	maxTries = 4
	// maxErrors is the number of errors in a row from which we ask for nothing that is likely to give another.
	// Five would open the circuit breaker.
	maxErrors = 3
)

// A moment is a logical time: the number of attempts at children that have ended. It tells whether one attempt
// was sent after another had ended, or beside it.
type moment int

// A suspicion is what is known of an item that has failed.
type suspicion struct {
	failures int
	failedAt moment
	// batch is the size of the largest batch that it may be in, or 0 for any.
	batch int
	// pages is the most pages that it had passed when it failed.
	pages int
}

// triage is the evidence so far.
type triage struct {
	now      moment
	suspects map[storage.ID]suspicion
	// streak counts the failures since the last success. The latest was that of the items in failing, at failedAt.
	streak   int
	failedAt moment
	failing  []item
	// errorsInRow counts the last replies, of any task, that the circuit breaker takes for an API in trouble.
	errorsInRow int
	// These say when the last attempt that succeeded was sent, and when it ended.
	successSent, successEnded moment

	// control is a child that first succeeded at controlAt, while another was failing.
	control   *itemRequest
	controlAt time.Time
	// verdictAt is when a child or a batch was last found to be at fault.
	verdictAt time.Time

	// probing says that a probe comes before the next attempt, which is not before retryAt.
	probing   bool
	retryAt   time.Time
	lookAhead *lookAhead
	// pages is what children have shown of their paging.
	pages childHabits
	// sideTask says that a task is under way which is no part of the poll: a probe, a look-ahead's page or a letter.
	sideTask bool
}

// concernsAll reports whether a failure says nothing about its request: we are throttled, cannot sign in, or
// the circuit breaker is open.
func concernsAll(failure source.Failure, reply *source.Reply) bool {
	return failure.Throttled || ratelimit.Throttled(reply.Status, reply.Header) ||
		httpclient.SignInStatus(reply.Err) != 0 || httpclient.AskedWait(reply.Err) > 0
}

// count keeps errorsInRow up to date with a reply.
func (t *triage) count(reply *source.Reply) {
	t.errorsInRow++
	if reply.Err == nil && (reply.Status < http.StatusBadRequest || reply.Status == http.StatusForbidden || reply.Refused()) {
		t.errorsInRow = 0
	}
}

// nextWithChildren is Next for a source that has children. While they fail, and for whatever is no part of
// the poll, one request is made at a time.
func (pl *planner) nextWithChildren(ctx context.Context) (task source.Task, wake time.Time, err error) {
	t := &pl.triage
	letterDue, letterAt := pl.letterDue()
	oneAtATime := t.streak > 0 || t.probing || letterDue
	if t.sideTask || oneAtATime && pl.inFlight > 0 {
		return nil, time.Time{}, nil
	}
	if letterDue {
		task = pl.nextLetter(ctx)
		letterAt = pl.letters.nextAt
	}
	if task == nil && t.probing {
		task, wake = pl.nextProbe(ctx)
	}
	t.sideTask = task != nil
	if !t.sideTask && !t.probing {
		task, wake, err = pl.nextOfPoll(ctx)
	}
	if shortfall := pl.shortfall(); errors.Is(err, source.ErrNotDue) && shortfall != nil {
		err = shortfall
	}
	if err == nil {
		wake = source.Sooner(wake, letterAt)
	}
	return task, wake, err
}

// Hurry implements source.Planner.
func (pl *planner) Hurry() {
	pl.Core.Hurry()
	pl.triage.retryAt = time.Time{}
	if la := pl.triage.lookAhead; la != nil && la.lister != nil {
		la.notBefore = time.Time{}
		la.lister.Hurry()
	}
}

// suspectsLink reports whether a child's link may have expired, so that the list is to be read anew for it.
func suspectsLink(r *source.Response) bool {
	return r.Action == source.ResetAction || r.Action == source.NoAction && r.Reply.Status/100 == 4
}

// atFault reports whether a child that has just failed is to blame for it: it had failed before, another was
// then sent and succeeded, and only after that was it sent again.
func (c *child) atFault(r *source.Response) bool {
	t := &c.planner.triage
	before := t.suspects[c.items[0].id]
	otherSucceeded := t.streak == 0 && before.failedAt <= t.successSent && t.successEnded <= c.sent
	// A link that may have expired proves nothing until the list has been read again since it failed.
	staleLink := suspectsLink(r) && c.itemPage.old() && c.itemPage.listedAfter < before.failedAt
	return before.failures >= failuresToProbe && otherSucceeded && !staleLink && !concernsAll(r.Failure, r.Reply)
}

// failed decides what follows a failure that may be the child's own.
func (c *child) failed(ctx context.Context, r *source.Response) source.Step {
	t := &c.planner.triage
	atFault, mayBeExpired := c.atFault(r), suspectsLink(r)
	inBurst := t.hasControl() && time.Since(t.verdictAt) < burstLength && r.Delay == 0 && c.hasTries()

	switch {
	case len(c.items) > 1 && (atFault || inBurst):
		t.narrow(c.items)
		c.pages = newChildPages(c.items)
		c.planner.beginBurst()
		t.probing = t.errorsInRow >= maxErrors
		return c.putBack(source.Failure{}, whyNarrowed)
	case atFault:
		return c.setAside(ctx, r)
	case t.streak > 0 && c.sent < t.failedAt: // it was under way beside one whose failure has been dealt with
		t.suspect(&c.itemRequest, r.Reply)
		return c.putBack(source.Failure{}, source.WhyAgain)
	}
	failures := t.suspect(&c.itemRequest, r.Reply)
	t.streak, t.failedAt, t.failing = t.streak+1, t.now, c.items
	t.probing = failures >= failuresToProbe || inBurst && t.errorsInRow >= maxErrors

	var failure source.Failure
	if !inBurst {
		if mayBeExpired && r.Action == source.NoAction {
			r.Advise("if the item is gone for good, let error_action give skip for this response, or empty if it has no events")
		}
		failure = c.backOff(r.Failure, failures, mayBeExpired)
	}
	if mayBeExpired && (!inBurst || c.itemPage.old()) {
		return c.relist(failure)
	}
	return c.putBack(failure, source.WhyAgain)
}

// hasTries reports whether the failures in a row, and the relistings of the child's page, are below maxTries.
func (c *child) hasTries() bool {
	return c.planner.triage.streak < maxTries && c.itemPage.run.relistings < maxTries
}

// backOff spaces the attempts at a child. The loop's own backoff is not enough, as anything that succeeds in
// between ends it.
func (c *child) backOff(failure source.Failure, failures int, relists bool) source.Failure {
	t := &c.planner.triage
	tries := max(t.streak, failures)
	if relists {
		tries = max(tries, c.itemPage.run.relistings+1)
	}
	delay := source.RestartDelay(tries)
	t.retryAt = time.Now().Add(delay)
	// With no other child to go by there is no sign of an outage, and the list is watched for the next one.
	failure.Paced = t.lookAhead != nil && t.probing && len(t.lookAhead.others()) == 0
	if !failure.Paced {
		failure.Delay = max(failure.Delay, delay)
	}
	// A single poll ends at the first failure after a search for another child.
	failure.Transient = t.lookAhead == nil && c.hasTries()
	return failure
}

// setAside moves an item that is at fault to the dead-letter queue. If that has no room, the position holds.
func (c *child) setAside(ctx context.Context, r *source.Response) source.Step {
	t := &c.planner.triage
	if err := c.addLetter(ctx, r.Err); err != nil {
		failures := t.suspect(&c.itemRequest, &source.Reply{})
		t.streak++
		full := source.Failure{Err: fmt.Errorf("%w; %w", r.Err, err), Delay: max(r.Delay, source.RestartDelay(failures))}
		return c.putBack(full, source.WhyAgain)
	}
	c.planner.beginBurst()
	t.forget(c.items)
	step := c.finished(c.done(), 1)
	step.Why = whySetAside
	return step
}

// beginBurst follows a verdict. The relistings so far were for the child at fault, so they no longer count.
func (pl *planner) beginBurst() {
	pl.triage.verdictAt = time.Now()
	for _, run := range pl.runs {
		run.relistings = 0
	}
}

// suspect notes a failure, and returns how many the first of its items has had.
func (t *triage) suspect(q *itemRequest, reply *source.Reply) (failures int) {
	t.now++
	for _, it := range q.items {
		s := t.suspects[it.id]
		s.failures, s.failedAt, s.pages = s.failures+1, t.now, max(s.pages, q.pages.passed)
		if reply.ReceivedAt.Sub(reply.SentAt) >= slowFailure {
			s.failures = max(s.failures, failuresToProbe)
		}
		t.suspects[it.id] = s
	}
	return t.suspects[q.items[0].id].failures
}

// narrow has a batch asked for in halves, each of which starts with no failure.
func (t *triage) narrow(items []item) {
	for _, it := range items {
		t.suspects[it.id] = suspicion{batch: (len(items) + 1) / 2}
	}
}

// batchSize returns how many of the waiting items go into the next batch.
func (t *triage) batchSize(waiting []item, most int) int {
	for n, it := range waiting {
		if limit := t.suspects[it.id].batch; limit > 0 {
			most = min(most, limit)
		}
		if n >= most {
			return n
		}
	}
	return len(waiting)
}

// succeeded notes a child's success, which is evidence against those that fail.
func (t *triage) succeeded(r *itemRequest) {
	t.now++
	t.streak, t.lookAhead, t.successSent, t.successEnded = 0, nil, r.sent, t.now
	if len(t.suspects) > 0 && (t.control == nil || t.control.items[0].id != r.items[0].id) {
		t.control, t.controlAt = &itemRequest{planner: r.planner, listing: r.listing, items: r.items[:1]}, time.Now()
	}
}

func (t *triage) hasControl() bool { return t.control != nil && time.Since(t.controlAt) < controlLife }

// forget ends the suspicion of items that are done.
func (t *triage) forget(items []item) {
	for _, it := range items {
		delete(t.suspects, it.id)
	}
	if len(t.suspects) == 0 {
		t.clearSuspects()
	}
}

// clearSuspects ends every suspicion. The control is kept only for the rest of a burst.
func (t *triage) clearSuspects() {
	clear(t.suspects)
	t.streak, t.probing, t.lookAhead = 0, false, nil
	if time.Since(t.verdictAt) >= burstLength {
		t.control = nil
	}
}
