package paging

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/record"
	"http_loader/template"
)

// defaultInterval is used when a pull_interval template prints nothing.
const defaultInterval = time.Second

// memory is what templates know from one request to the next, as it is stored.
type memory struct {
	Index     int                `json:"index"`
	Variables template.Variables `json:"variables"`
	Last      *exchange          `json:"last,omitempty"`
	// NotBefore is the deadline that a pull_interval template computed.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// templates is the planner for which the user's templates decide everything. Each request follows
// from the one before, so it is its own one unit.
type templates struct {
	Options
	reader    *record.Reader
	archivist archivist
	// fixedInterval is pull_interval where that is not computed, else 0.
	fixedInterval time.Duration

	memory  memory
	scope   scope // memory as templates see it
	due     time.Time
	waited  bool
	planned bool
	attempt *attempt
	pacer   pacer
	// previous is the last request that succeeded.
	previous *client.Request
}

func newTemplates(o Options) *templates {
	t := &templates{Options: o, reader: o.reader(), archivist: newArchivist(o.Source), waited: o.Once}
	if text, ok := o.Source.PullInterval.Constant(); ok {
		t.fixedInterval, _ = config.ParseDuration(text) // checked with the config
	}
	return t
}

func (t *templates) Restore(position []byte) error {
	t.memory, t.planned, t.attempt = memory{}, false, nil
	if position != nil {
		if err := json.Unmarshal(position, &t.memory); err != nil {
			return err
		}
	}
	t.due = t.memory.NotBefore
	t.scope = scope{data: template.Data{Index: t.memory.Index}, vars: t.memory.Variables}
	return t.scope.recall(t.memory.Last)
}

func (t *templates) Position() Position {
	m := t.memory
	return func() ([]byte, error) { return json.Marshal(m) }
}

func (t *templates) Next(ctx context.Context) (Unit, time.Time, error) {
	if !t.waited {
		s := t.scope
		wait := evaluate(ctx, &s, "wait", t.Source.Wait, config.ParseDuration, 0)
		if s.err != nil {
			return nil, time.Time{}, s.err
		}
		t.scope, t.waited = s, true
		if due := time.Now().Add(wait); due.After(t.due) {
			t.due = due
		}
	}
	switch {
	case t.planned:
		return nil, time.Time{}, nil
	case time.Now().Before(t.due):
		return nil, t.due, nil
	}
	t.planned = true
	return t, time.Time{}, nil
}

func (t *templates) Request(ctx context.Context) (*client.Request, *record.Reader, error) {
	if t.attempt == nil {
		s := t.scope
		request, err := s.request(ctx, t.Source)
		if err != nil {
			return nil, nil, err
		}
		t.attempt = &attempt{request: request, scope: s}
	}
	return t.attempt.request, t.reader, nil
}

func (t *templates) Finish(ctx context.Context, reply *Reply) Step {
	seen, step := t.attempt.judge(ctx, t.Source, reply)
	if step.Retry {
		return step
	}
	a := t.attempt
	t.attempt = nil
	if step.Err != nil && (reply.Err != nil || reply.Status < http.StatusBadRequest) {
		step.Wait = max(step.Wait, t.fixedInterval)
		return step
	}

	step.Records = seen.records(ctx, t.Source, t.reader, reply)
	if step.Err == nil || t.Source.Stop != nil && t.Source.Stop.Reads().Status {
		step.Stop = seen.truth(ctx, "stop", t.Source.Stop)
	}
	interval := evaluate(ctx, &seen, "pull_interval", t.Source.PullInterval, config.ParseDuration, defaultInterval)
	var stored *exchange
	if step.Err == nil || refused(reply) && t.Source.OnError == config.Advance {
		stored = t.archivist.store(ctx, &seen, reply)
	}
	switch {
	case seen.err != nil:
		step.Records.Close()
		return Step{Err: templateFault(a, step.Err, seen.err), Wait: max(step.Wait, t.fixedInterval)}
	case stored == nil:
		step.Wait = max(step.Wait, interval)
		return t.hold(step, reply)
	case step.Err == nil:
		seen.data.Index++
	default:
		t.Log.Warn(step.Err.Error() + "; the templates decide what to ask next")
	}
	t.advance(seen, stored, interval)
	paging := t.previous == nil || *t.previous.URL != *a.request.URL || !bytes.Equal(t.previous.Body, a.request.Body)
	t.due = time.Now().Add(t.pacer.gap(t.Log, paging && step.Records.Len() == 0, interval))
	t.previous = a.request
	return Step{Records: step.Records, Moved: true, PollDone: true, Stop: step.Stop}
}

// templateFault is the error for a template that failed on a response, which may be an error itself.
func templateFault(a *attempt, status, fault error) error {
	if status != nil {
		return fmt.Errorf("%w; and on that response: %w", status, fault)
	}
	return a.explain(fault)
}

// advance makes what a scope sees the position.
func (t *templates) advance(seen scope, stored *exchange, interval time.Duration) {
	t.scope, t.planned = seen, false
	t.memory = memory{Index: seen.data.Index, Variables: seen.vars, Last: stored}
	if t.fixedInterval == 0 {
		t.memory.NotBefore = time.Now().Add(interval).Round(0)
	}
}

// hold keeps the position after an error response, unless on_error says to forget the last exchange.
func (t *templates) hold(step Step, reply *Reply) Step {
	switch {
	case step.Stop:
		t.Log.Info(step.Err.Error() + "; the stop template is true for it")
		step.Err = nil
	case !refused(reply):
	case t.Source.OnError == config.Reset && t.memory.Last != nil:
		t.Log.Error("possible gap: the server refused the request that follows from the last response, " +
			"and on_error is reset, so that response is forgotten; events after it may be missed")
		t.memory.Last, step.Moved = nil, true
		_ = t.scope.recall(nil) // fails only for an exchange
	case t.memory.Last != nil:
		step.Err = fmt.Errorf("%w; if the server no longer knows this position, set on_error to reset, "+
			"or to advance and let the templates read .Response.StatusCode", step.Err)
	default:
		step.Err = fmt.Errorf("%w; check url, method and body", step.Err)
	}
	return step
}
