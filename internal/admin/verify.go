package admin

import (
	"context"
	"encoding/gob"
	"errors"
	"net/http"
	"sync"
	"time"

	"http_loader/internal/engine"
)

// progressEvery spaces the reports of progress in a stream.
const progressEvery = 250 * time.Millisecond

var (
	errVerifying = errors.New("the source is being verified already; wait for that, or cancel it")
	errNoVerify  = errors.New("the source has not been verified since it started")
	errCancelled = errors.New("the verify has been cancelled")
)

// A VerifyState says how far a verify has come.
type VerifyState string

// The states.
const (
	VerifyRunning   VerifyState = "running"
	VerifyDone      VerifyState = "done"
	VerifyFailed    VerifyState = "failed"
	VerifyCancelled VerifyState = "cancelled"
)

// Verify is the answer about a source's latest verify.
type Verify struct {
	State     VerifyState     `json:"state"`
	From      time.Time       `json:"from"`
	To        time.Time       `json:"to"`
	StartedAt time.Time       `json:"started_at"`
	Progress  engine.Progress `json:"progress"`
	// Result is there once it is done, unless it was against an export.
	Result *engine.Verification `json:"result,omitempty"`
	Error  string               `json:"error,omitempty"`
}

// A VerifyReport is one gob of a verify that is streamed. The last has a Result or an Error.
type VerifyReport struct {
	Progress *engine.Progress
	Events   []engine.Event
	Result   *engine.Verification
	Error    string
}

// A verifyJob is one verify of a source.
type verifyJob struct {
	cancel context.CancelCauseFunc
	ended  chan struct{}

	mu    sync.Mutex
	shown Verify
}

func (j *verifyJob) show() Verify {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.shown
}

func (j *verifyJob) update(change func(*Verify)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.shown)
}

// stop returns once the job no longer uses its source.
func (j *verifyJob) stop() {
	j.cancel(errCancelled)
	<-j.ended
}

func (j *verifyJob) run(ctx context.Context, src *engine.Source, o engine.VerifyOptions) (engine.Verification, error) {
	defer close(j.ended)
	defer j.cancel(nil)
	tell := o.Progress
	o.Progress = func(p engine.Progress) {
		j.update(func(v *Verify) { v.Progress = p })
		if tell != nil {
			tell(p)
		}
	}
	result, err := src.Verify(ctx, o)
	j.update(func(v *Verify) {
		switch {
		case err == nil:
			v.State, v.Progress.Estimate = VerifyDone, engine.Estimate{Share: 1}
			if o.Events == nil {
				v.Result = &result
			}
		case ctx.Err() != nil:
			v.State = VerifyCancelled
		default:
			v.State, v.Error = VerifyFailed, err.Error()
		}
	})
	return result, err
}

// newVerify makes a job the source's latest. The caller runs it, with the context that is returned.
func (h *Hub) newVerify(ctx context.Context, src *engine.Source, from, to time.Time) (context.Context, *verifyJob, error) {
	if err := src.CheckVerify(from, to); err != nil {
		return nil, nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	last, listed := h.verifies[src]
	switch {
	case !listed:
		return nil, nil, errNotPolling
	case last != nil && last.show().State == VerifyRunning:
		return nil, nil, errVerifying
	}
	job := &verifyJob{ended: make(chan struct{}), shown: Verify{State: VerifyRunning, From: from.UTC(), To: to.UTC(), StartedAt: time.Now()}}
	ctx, job.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	h.verifies[src] = job
	return ctx, job, nil
}

func (h *Hub) latestVerify(src *engine.Source) (*verifyJob, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if job := h.verifies[src]; job != nil {
		return job, nil
	}
	return nil, errNoVerify
}

// endVerifies stops the one that is running, and refuses later ones.
func (h *Hub) endVerifies(src *engine.Source) {
	h.mu.Lock()
	job := h.verifies[src]
	delete(h.verifies, src)
	h.mu.Unlock()
	if job != nil {
		job.stop()
	}
}

func (h *Hub) startVerify(w http.ResponseWriter, r *http.Request, src *engine.Source) error {
	_, from, to, err := readRange(w, r)
	if err != nil {
		return err
	}
	ctx, job, err := h.newVerify(r.Context(), src, from, to)
	if err != nil {
		return err
	}
	shown := job.show()
	go func() { _, _ = job.run(ctx, src, engine.VerifyOptions{From: from, To: to}) }() // the job keeps its outcome
	answer(w, http.StatusOK, shown)
	return nil
}

func (h *Hub) showVerify(w http.ResponseWriter, _ *http.Request, src *engine.Source) error {
	job, err := h.latestVerify(src)
	if err == nil {
		answer(w, http.StatusOK, job.show())
	}
	return err
}

func (h *Hub) cancelVerify(w http.ResponseWriter, _ *http.Request, src *engine.Source) error {
	job, err := h.latestVerify(src)
	if err == nil {
		job.stop()
		answer(w, http.StatusOK, job.show())
	}
	return err
}

// streamVerify is for the command. It has no time limit, and ends when the client goes.
func (h *Hub) streamVerify(w http.ResponseWriter, r *http.Request, src *engine.Source) error {
	asked, from, to, err := readRange(w, r)
	if err != nil {
		return err
	}
	ctx, job, err := h.newVerify(r.Context(), src, from, to)
	if err != nil {
		return err
	}
	defer context.AfterFunc(r.Context(), func() { job.cancel(errCancelled) })()
	reports, connection := gob.NewEncoder(w), http.NewResponseController(w)
	// A client that has stopped reading must not hold up a shutdown.
	unwatch := context.AfterFunc(ctx, func() { _ = connection.SetWriteDeadline(time.Now().Add(time.Second)) })
	defer unwatch()
	w.Header().Set("Content-Type", "application/octet-stream")
	var told time.Time
	o := engine.VerifyOptions{From: from, To: to, Progress: func(p engine.Progress) {
		if time.Since(told) >= progressEvery {
			told = time.Now()
			_ = errors.Join(reports.Encode(VerifyReport{Progress: &p}), connection.Flush()) // these fail once the client has gone
		}
	}}
	if asked.Events {
		o.Events = func(events []engine.Event) error { return reports.Encode(VerifyReport{Events: events}) }
	}
	result, err := job.run(ctx, src, o)
	last := VerifyReport{Result: &result}
	if err != nil {
		last = VerifyReport{Error: err.Error()}
	}
	_ = reports.Encode(last) // likewise
	return nil
}
