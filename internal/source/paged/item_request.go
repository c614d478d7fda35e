package paged

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/storage"
	"http_loader/template/budget"
)

// An itemRequest is what the tasks that fetch a page of an item or a batch have in common.
type itemRequest struct {
	listing
	planner *planner
	items   []item // nil for a letter that is damaged
	pages   *childPages
	// turn is what the response that is being dealt with says of the next page.
	turn    turn
	attempt source.Attempt
	reader  *decode.Reader
	sent    moment
}

// firstPage returns the request with which an item or a batch starts.
func (pl *planner) firstPage(from listing, items []item) itemRequest {
	return itemRequest{planner: pl, listing: from, items: items, pages: newChildPages(items)}
}

// Prepare lets a request that cannot be rendered fail as any other does, so that it holds up no other child.
func (q *itemRequest) Prepare(ctx context.Context) (source.Fetch, error) {
	q.sent = q.planner.triage.now
	if q.attempt.Request == nil {
		if err := q.render(ctx); err != nil {
			return failedFetch("each_url", err), nil
		}
	}
	return q.attempt.Fetch(q.reader), nil
}

// failedFetch returns a fetch whose reply is the error of a key's template.
func failedFetch(key string, err error) source.Fetch {
	return source.Local{Name: key, Run: func(context.Context) error { return err }}
}

func (q *itemRequest) render(ctx context.Context) error {
	if q.items == nil {
		return errors.New("the letter's item is damaged")
	}
	pl, s := q.planner, q.scope
	values := make([]any, len(q.items))
	for i, item := range q.items {
		values[i] = decode.Parse(item.text)
	}
	s.Data.Item = values[0]
	if pl.batch > 0 {
		s.Data.Item = values
	}
	reader := *pl.childReader
	if len(values) == 1 {
		// An item without a time has been warned of, and leaves the default as it is.
		value, err := source.First(ctx, pl.Config.Events.TimePath, values[0])
		if budget.Exceeded(err) {
			return &config.Error{Key: "time_path", Err: err}
		}
		if t, err := pl.Config.Bodies.TimeFormat.Parse(value); err == nil && decode.Fits(t) {
			reader.DefaultTime = t
		}
	}
	q.reader = &reader
	if own := pl.childPaging.style; own.Next != nil {
		s.Data.Cursor = own.Sent(q.pages.token)
	}
	attempt, err := s.NewAttemptOf(ctx, pl.Config, pl.child, q.base)
	if err == nil {
		err = q.address(attempt.Request)
	}
	if err == nil {
		q.attempt = attempt
	}
	return err
}

// classify decides whether a reply is a page of the child, and finds what follows it.
func (q *itemRequest) classify(ctx context.Context, reply *source.Reply) *source.Response {
	q.turn = turn{}
	if q.attempt.Request == nil {
		return &source.Response{Failure: source.Failure{Err: reply.Err}, Reply: reply}
	}
	var expected source.Expectation
	// An item is listed for its events, and is not read again. So an answer that says something else in their place weighs more.
	if o := reply.Page.Outline; o != nil && (len(o.Members) > 0 || q.pages.passed > 0) {
		expected.Owed = 1
	}
	r := q.planner.Classify(ctx, &q.attempt, reply, expected)
	if !errors.Is(r.Err, source.ErrNotYet) {
		q.planner.triage.count(reply)
	}
	switch p := q.pages; {
	case r.Action == source.EmptyAction, p.onTrial && (r.Refused() || errors.Is(r.Err, source.ErrNoPage)):
		r.AsEmpty()
	case p.limit > 0 && p.passed == 0 && r.Refused(): // the server takes no limit that low
		r.AsEmpty()
		q.planner.triage.pages.checked, q.turn = true, startingOver(0)
		return r
	}
	if r.Err == nil && r.Scope.Err != nil {
		r.Err = q.attempt.Explain(r.Scope.Err)
	}
	if r.Err == nil {
		if err := q.follow(ctx, r.Reply); err != nil {
			r.Err = q.attempt.Explain(err)
		}
	}
	if r.Err != nil && !concernsAll(r.Failure, reply) && reply.Status != http.StatusAccepted {
		q.pages.spent = true
		q.adviseOnPage(r)
	}
	return r
}

// take returns the step that delivers the events of a response that is good, or that error_action skips. It saves
// the items as seen, unless another page follows.
func (q *itemRequest) take(ctx context.Context, r *source.Response) (source.Step, error) {
	pl, step := q.planner, q.done()
	if r.Action == source.SkipAction {
		pl.Lost(fmt.Sprintf("error_action skips %d of the list's items, so their events are lost: %v", len(q.items), r.Err))
		return step, nil
	}
	if q.turn.more {
		step.Outcome, step.Why, step.Seen = source.Skip, whyChildPage, nil
		if err := q.checkReceipt(ctx, &step); err != nil {
			return source.Step{}, err
		}
	}
	if !q.turn.repeated {
		dating := q.dating
		dating.ForgetBefore, step.Records = step.ForgetBefore, r.Reply.Page.Records
		if err := pl.DropRepeatsIn(ctx, q.versions(), &step, &dating); err != nil {
			q.pages.restart()
			return source.Step{}, err
		}
		r.Reply.Page.Records = nil
		pl.Review(step.Records.Tally(), "each_")
	}
	if q.turn.more {
		q.pages.pass(q.turn)
	}
	return step, nil
}

// done returns the step that saves the items as seen.
func (q *itemRequest) done() source.Step {
	step := source.Step{Moved: true, ForgetBefore: q.planner.dating(time.Time{}).ForgetBefore}
	for _, item := range q.items {
		step.Seen = append(step.Seen, storage.Sighting{ID: item.id, At: q.dating.At})
	}
	return step
}

// unseen returns the items that are not done. Windows overlap, so another run may have listed and fetched
// one meanwhile.
func (pl *planner) unseen(ctx context.Context, items []item) (left []item, err error) {
	ids := make([]storage.ID, len(items))
	for i, item := range items {
		ids[i] = item.id
	}
	dates, err := pl.LookUp(ctx, ids)
	for i, at := range dates {
		if at == 0 {
			left = append(left, items[i])
		}
	}
	return left, err
}
