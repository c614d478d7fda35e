package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/internal/engine/delivery"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/storage"
)

const password = "correct-horse-battery"

type fixture struct {
	source  *engine.Source
	planner *planner
	sink    *sink
	store   *store
	ended   chan error
}

func open(t *testing.T, p *planner) *fixture {
	t.Helper()
	p.began = time.Now()
	c := &source.Config{Kind: p, Traits: source.Traits{Local: true}}
	c.ID, c.DataDir, c.Secrets, c.Admin.Enabled = "test", t.TempDir(), secret.NewSet(""), true
	c.Secrets.Add("password", password)
	f := &fixture{planner: p, sink: &sink{}, store: &store{}, ended: make(chan error, 1)}
	var err error
	f.source, err = engine.Open(t.Context(), engine.Options{
		Config: c, Log: slog.New(slog.DiscardHandler), Encoding: decode.JSONLines, Store: f.store, NoJitter: true, PageByPage: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { want(t, "error of Close", f.source.Close(), nil) })
	return f
}

// start runs a source until the test ends.
func start(t *testing.T, p *planner) *fixture {
	t.Helper()
	f := open(t, p)
	var running sync.WaitGroup
	running.Go(func() { f.ended <- f.source.Run(t.Context(), f.sink) })
	t.Cleanup(running.Wait)
	return f
}

func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

// A journal is a list of words that goroutines share.
type journal struct {
	mu    sync.Mutex
	words []string
}

func (j *journal) add(word string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.words = append(j.words, word)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.words, " ")
}

// A planner yields numbered tasks, each with one record. Its position is the number of the first unfinished one.
type planner struct {
	source.Kind
	tasks, concurrency int
	outcomes           []source.Outcome // of the first attempts to finish; the rest advance
	failure            source.Failure
	fetch              func(task int)
	panicIn            string // the method that panics, once

	attempts          journal // as task@time
	began             time.Time
	planned, finished int
	panicked          atomic.Bool
}

func (p *planner) NewPlanner(source.Options) source.Planner { return p }
func (p *planner) Hurry()                                   {}
func (p *planner) Watermark() time.Time                     { return time.Time{} }

func (p *planner) enter(method string) {
	if method == p.panicIn && !p.panicked.Swap(true) {
		panic("panic in " + method)
	}
}

func (p *planner) Restore(position []byte) (err error) {
	p.finished, err = strconv.Atoi(cmp.Or(string(position), "0"))
	p.planned = p.finished
	return err
}

func (p *planner) Position() source.Position {
	text := strconv.Itoa(p.finished)
	return func() ([]byte, error) { return []byte(text), nil }
}

func (p *planner) Next(context.Context) (source.Task, time.Time, error) {
	p.enter("Next")
	if p.planned == p.tasks || p.planned-p.finished >= max(p.concurrency, 1) {
		return nil, time.Time{}, nil
	}
	p.planned++
	return task{p, p.planned - 1}, time.Time{}, nil
}

type task struct {
	*planner
	number int
}

func (t task) Prepare(context.Context) (source.Fetch, error) {
	t.enter("Prepare")
	t.attempts.add(fmt.Sprintf("%d@%s", t.number, time.Since(t.began)))
	return source.Local{Run: func(context.Context) error {
		t.enter("Run")
		if t.fetch != nil {
			t.fetch(t.number)
		}
		return nil
	}}, nil
}

func (t task) Finish(ctx context.Context, reply *source.Reply) (step source.Step) {
	t.enter("Finish")
	if reply.Err != nil {
		return source.Failure{Err: reply.Err}.Retry()
	}
	if len(t.outcomes) > 0 {
		step.Outcome, t.outcomes = t.outcomes[0], t.outcomes[1:]
	}
	if step.Outcome != source.Retry {
		t.finished++
	}
	if step.Outcome.Failed() {
		step.Failure = t.failure
		step.Err = errors.New("it has failed")
	}
	if step.Outcome.Succeeded() {
		reader := decode.Reader{Encoding: decode.JSONLines}
		step.Records, step.Err = reader.Rendered(ctx, fmt.Sprintf(`{"task":%d}`, t.number))
		step.Moved = true
	}
	return step
}

// A sink delivers as many writes as a test says.
type sink struct {
	delivered atomic.Uint64
	prompt    atomic.Bool // every write is delivered at once
	lost      atomic.Bool // until Reset
	broken    error

	writes  atomic.Uint64
	records journal // the numbers of their tasks
}

func (s *sink) Ready(context.Context) error { return nil }

func (s *sink) Write(_ context.Context, data []byte, _ int) error {
	for line := range strings.Lines(string(data)) {
		s.records.add(strings.Trim(line, "{\"task:}\n"))
	}
	s.writes.Add(1)
	return s.broken
}

func (s *sink) Delivered(context.Context) (uint64, error) {
	switch {
	case s.lost.Load():
		return s.delivered.Load(), delivery.ErrLost
	case s.prompt.Load():
		return s.writes.Load(), nil
	}
	return s.delivered.Load(), nil
}

func (s *sink) Reset(context.Context) error {
	s.writes.Store(0)
	s.delivered.Store(0)
	s.lost.Store(false)
	return nil
}

// A store has only the methods that a source without ids and tokens calls.
type store struct {
	storage.Store
	state atomic.Pointer[storage.State]
	saved journal // every position
}

func (s *store) DeadLetters(context.Context) (map[string][]byte, error) { return nil, nil }
func (s *store) Coverage(context.Context) (map[string][]byte, error)    { return nil, nil }
func (s *store) Evicted() uint32                                        { return 0 }
func (s *store) Close() error                                           { return nil }

func (s *store) Load(context.Context) (storage.State, error) {
	if state := s.state.Load(); state != nil {
		return *state, nil
	}
	return storage.State{}, storage.ErrNotFound
}

func (s *store) Commit(_ context.Context, change storage.Change) (int, error) {
	s.state.Store(&change.State)
	s.saved.add(string(change.State.Position))
	return 0, nil
}

func (s *store) Clear(context.Context) error {
	s.state.Store(nil)
	return nil
}
