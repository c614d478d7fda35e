package paging

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source/scripted/script"
)

// mostEmptyPages is how many empty pages in a row a poll follows. An API that offers a new cursor on each
// would keep it going for ever.
const mostEmptyPages = 100

// scriptPlace is how far a script has come. Its state stands still during a run of pages, so that every
// page is of the same query.
type scriptPlace struct {
	// Since is start_from, as it was resolved.
	Since time.Time    `json:"since,omitzero"`
	State script.State `json:"state,omitempty"`
	// Next is nil between runs. Events are those of the run so far.
	Next   *nextPage      `json:"next,omitempty"`
	Events script.History `json:"events,omitzero"`
}

// scriptProgress is the position of a script, as it is stored.
type scriptProgress struct {
	memory
	Script scriptPlace `json:"script"`
}

// scripted is the planner for which hooks decide what is asked. Each request follows from the one before,
// so it is its own one unit.
type scripted struct {
	core
	hooks hooks
	at    scriptPlace
	run   lane
	pages int // of this poll

	planned    bool
	attempt    *attempt
	configured *httpclient.Request // the attempt's, before the hooks changed it
	hooked     script.Context
}

func newHookPlanner(h hooks) *scripted {
	s := &scripted{core: newCore(h.options), hooks: h}
	s.reader.Sum = true
	return s
}

func (s *scripted) Restore(position []byte) error {
	var p scriptProgress
	if position != nil {
		if err := json.Unmarshal(position, &p); err != nil {
			return err
		}
	}
	s.at, s.run, s.pages, s.planned, s.attempt = p.Script, lane{}, 0, false, nil
	if s.Source.Script.Since && s.at.Since.IsZero() {
		s.at.Since = s.Source.Windows.StartFrom.Time(time.Now()).Round(0)
	}
	return s.restore(p.memory)
}

func (s *scripted) Position() Position {
	p := scriptProgress{s.memory, s.at}
	p.Script.Events = s.at.Events.Stored()
	return func() ([]byte, error) { return json.Marshal(p) }
}

func (s *scripted) Watermark() time.Time { return time.Time{} }

func (s *scripted) Next(ctx context.Context) (Unit, time.Time, error) {
	switch err := s.wait(ctx); {
	case err != nil || s.planned:
		return nil, time.Time{}, err
	case s.pages == 0 && time.Now().Before(s.due):
		return s.notDue()
	case time.Now().Before(s.run.notBefore):
		return nil, s.run.notBefore, nil
	}
	s.planned = true
	return s, time.Time{}, nil
}

func (s *scripted) Finish(ctx context.Context, reply *Reply) Step {
	a, response := s.attempt, responseOf(reply)
	events := s.events(ctx, reply, response)
	v := s.judge(ctx, a, reply, s.Source.Skip)
	if v.Why = whyAgain; v.Retry {
		return v.Step
	}
	if s.attempt = nil; v.Err != nil {
		return s.failed(ctx, v, reply)
	}

	if reply.Page.Misfit == nil {
		v.Records = s.records(ctx, &v.seen, reply)
	}
	tally := v.Records.Tally()
	v.Stop = v.seen.truth(ctx, "stop", s.Source.Stop)
	interval := s.interval(ctx, &v.seen)
	v.seen.see(s.configured, reply) // what hooks put into a request may be a secret that cannot be sealed
	stored := s.archivist.store(ctx, &v.seen, reply)
	after, err := s.at, v.seen.err
	if err == nil {
		after.Next, err = s.follow(ctx, a.request, reply, response, tally)
	}
	if err == nil {
		after, err = s.commit(ctx, after, events)
	}
	if err != nil {
		return v.abandon(a.explain(err))
	}
	if v.skipped {
		v.Records.Close()
	}

	step := Step{Records: v.Records, Moved: true, Stop: v.Stop}
	if err := s.dedupe(ctx, &step); err != nil {
		return v.abandon(err)
	}
	s.review(tally, "")
	s.remember(v.seen, stored, true)
	if step = s.move(step, after, tally, interval); step.Stop {
		step.Why = whyStop
	}
	return step
}

// events has parseResponse read a reply, if there is that hook, and returns the events for commitState.
func (s *scripted) events(ctx context.Context, reply *Reply, response *script.Response) []script.Event {
	if s.Source.Script.Parses {
		return s.hooks.parse(ctx, s.hooked, s.reader, reply, response)
	}
	events := make([]script.Event, len(reply.Page.Events))
	for i, e := range reply.Page.Events {
		if events[i].Event = e.JSON; e.Time != nil {
			events[i].TS, _ = json.Marshal(e.Time) // it is a string
		}
	}
	return events
}

// follow returns the page after a good one, or nil after the last.
func (s *scripted) follow(ctx context.Context, sent *httpclient.Request, reply *Reply, response *script.Response, tally decode.Tally) (*nextPage, error) {
	if !s.hooks.program.Has(script.GetNextPage) {
		return nil, nil
	}
	given, err := s.hooks.program.GetNextPage(ctx, s.hooked,
		&script.Request{Method: sent.Method, URL: sent.URL.String(), Body: sent.Body}, response)
	if given == nil {
		return nil, err
	}
	next, err := s.at.Next.then(given, reply.URL)
	if err != nil {
		return nil, err
	}
	switch same := next.String() == s.at.Next.String(); {
	case same && tally.Met == 0: // how an API that always offers a link says that it has no more
		return nil, nil
	case same:
		return nil, fmt.Errorf("%w: getNextPage returns the page that it was called for; it must return null after the last", ErrStuck)
	case s.run.visited[trace(next.String())]:
		return nil, fmt.Errorf("%w: getNextPage returns a page that this poll has already read, so the pages form a cycle", ErrStuck)
	case s.repeats(tally) >= maxRepeats:
		return nil, fmt.Errorf("%w: %d pages in a row are alike, so the server ignores what getNextPage returns", ErrStuck, maxRepeats+1)
	}
	return next, nil
}

// repeats counts the pages in a row, up to this one, that have the events of the one before.
func (s *scripted) repeats(tally decode.Tally) int {
	if tally.Met == 0 || tally.Sum != s.run.Sum {
		return 0
	}
	return s.run.repeats + 1
}

// commit adds a page's events to a place, and has commitState turn them into state if the run ends there.
func (s *scripted) commit(ctx context.Context, at scriptPlace, events []script.Event) (_ scriptPlace, err error) {
	if !s.hooks.program.Has(script.CommitState) {
		at.Events = script.History{}
		return at, nil
	}
	at.Events = at.Events.With(events, func(e script.Event) time.Time {
		t, _ := s.Source.Bodies.TimeFormat.Parse(decode.Parse(e.TS)) // the zero time stands for none
		return t
	})
	if at.Next == nil {
		at.State, err = s.hooks.program.CommitState(ctx, s.hooked, at.Events)
		at.Events = script.History{}
	}
	return at, err
}

// move goes on from a page that is dealt with, at once or with the next poll.
func (s *scripted) move(step Step, to scriptPlace, tally decode.Tally, interval time.Duration) Step {
	s.at, s.planned = to, false
	s.pages++
	if to.Next == nil {
		s.run = lane{}
		why := "getNextPage gives no further page"
		if !s.hooks.program.Has(script.GetNextPage) {
			why = "the script has no getNextPage"
		}
		return s.endPoll(step, interval, why+", so the next poll starts afresh from the script's state")
	}
	s.run.visit(to.Next.String())
	s.run.repeats, s.run.Sum = s.repeats(tally), tally.Sum
	gap := s.run.pacer.gap(s.Log, tally.Met == 0, 0)
	switch most := s.Source.Paging.MaxPages; {
	case most > 0 && s.pages >= most:
		return s.endPoll(step, interval, whyMaxPages)
	case s.run.pacer.empty >= mostEmptyPages:
		s.warn("endless", "getNextPage keeps giving a next page after empty ones, so each poll ends at an empty page "+
			"and the next goes on from there; have it return null where the events end")
		return s.endPoll(step, interval, whyEndless)
	}
	s.run.notBefore = time.Now().Add(gap)
	step.Why = "getNextPage gives a further page, so that is asked next"
	return step
}

func (s *scripted) endPoll(step Step, interval time.Duration, why string) Step {
	s.pages, step.PollDone, step.Why = 0, true, why
	s.rest(interval)
	return step
}

// failed decides what follows a failure. Unless the run is skipped, the unit is tried again.
func (s *scripted) failed(ctx context.Context, v verdict, reply *Reply) Step {
	s.heedError(ctx, &v, reply)
	resets := v.resets(reply, s.Source.OnError)
	switch {
	case v.Stop:
	case v.action == skipAction:
		at := s.at
		at.Next = nil
		at, err := s.commit(ctx, at, nil)
		if err != nil {
			return v.abandon(fmt.Errorf("%w; and on skipping that response: %w", v.Err, err))
		}
		s.Lost(fmt.Sprintf("error_action skips the rest of this poll, so its events are lost: %v", v.Err))
		step := s.move(Step{Moved: true}, at, decode.Tally{}, s.interval(ctx, &v.seen))
		step.Why = "error_action skips the rest of this poll, so the next starts afresh from the script's state"
		return step
	case resets && s.at.Next != nil:
		s.at.Next, s.at.Events = nil, script.History{}
		s.run.restart()
		v.Err = fmt.Errorf("%w; the page is dropped, and the poll starts again from the script's state", v.Err)
		v.Moved, v.Retry, v.Wait, v.Why = true, s.run.Restarts == 1, max(v.Wait, restartWait(s.run.Restarts)), whyStartOver
	case resets && len(s.at.State) > 0:
		s.Lost("possible gap: the server refused the request that follows from the script's state, so that state is forgotten")
		s.at.State, v.Moved, v.Why = nil, true, whyForgotten
	case v.action == noAction && refused(reply) && (s.at.Next != nil || len(s.at.State) > 0):
		v.Err = fmt.Errorf("%w; if the server no longer knows this position, set on_error to reset", v.Err)
	}
	return v.Step
}
