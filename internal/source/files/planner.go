package files

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
	"http_loader/internal/source"
)

// A planner is its own one task, as its follower takes one step at a time.
type planner struct {
	source.Core
	follower *Follower
	snapshot Snapshot // after the steps that have finished
	polling  bool
	// reading is what the task that is under way reads, or empty.
	reading string
	// taken is that task's step. Only its own goroutine touches it, and the follower, until the reply comes.
	taken *Step
}

// NewPlanner implements source.Kind.
func (k *Kind) NewPlanner(o source.Options) source.Planner {
	p := &planner{Core: source.NewCore(o, decode.Reader{Settings: format.Settings{Lines: k.lines}})}
	p.follower = New(Options{
		Paths: k.paths, Exclude: k.exclude, Reader: p.Reader, Once: o.Once, Log: o.Log, Lost: o.Lost,
		Letters: o.Letters, Secrets: o.Config.Secrets,
	})
	return p
}

func (p *planner) Restore(position []byte) (err error) {
	var saved struct {
		source.Memory
		Files json.RawMessage `json:"files"`
	}
	if err := source.Unmarshal(position, &saved); err != nil {
		return err
	}
	if p.snapshot, err = p.follower.Restore(saved.Files); err != nil {
		return err
	}
	if p.taken != nil {
		p.taken.Records.Close()
	}
	p.polling, p.reading, p.taken = false, "", nil
	return p.Recall(saved.Memory)
}

// Close implements io.Closer.
func (p *planner) Close() error {
	p.follower.Close()
	return nil
}

// Position adds the files by hand, as encoding/json would go over every byte of them again.
func (p *planner) Position() source.Position {
	m, snapshot := p.Memory, p.snapshot
	return func() ([]byte, error) {
		text, err := json.Marshal(m)
		if err != nil {
			return nil, err
		}
		return append(snapshot.AppendJSON(append(text[:len(text)-1], `,"files":`...)), '}'), nil
	}
}

func (p *planner) Next(ctx context.Context) (source.Task, time.Time, error) {
	switch err := p.Start(ctx); {
	case err != nil || p.reading != "":
		return nil, time.Time{}, err
	case !p.polling && time.Now().Before(p.Due):
		return p.NotDue()
	}
	p.polling, p.reading = true, p.follower.Next()
	return p, time.Time{}, nil
}

func (p *planner) Prepare(context.Context) (source.Fetch, error) {
	return source.Local{Name: p.reading, Run: p.read}, nil
}

func (p *planner) read(ctx context.Context) error {
	if p.taken != nil { // Finish has failed, and the follower has moved on
		return nil
	}
	step, err := p.follower.Step(ctx)
	if err == nil {
		p.taken = &step
	}
	return err
}

func (p *planner) Finish(ctx context.Context, reply *source.Reply) source.Step {
	if reply.Err != nil {
		return source.Failure{Err: reply.Err}.Retry()
	}
	step, err := p.accept(ctx, p.taken)
	if err != nil {
		return source.Failure{Err: err}.Retry()
	}
	p.snapshot, p.polling, p.reading, p.taken = p.taken.Snapshot, !p.taken.PollDone, "", nil
	return step
}

// accept returns the step that delivers what is new in one of the follower's.
func (p *planner) accept(ctx context.Context, taken *Step) (source.Step, error) {
	step := source.Step{Records: taken.Records, Moved: taken.Moved, Redelivered: taken.Redelivered, Why: taken.Note}
	if taken.PollDone {
		scope := p.Scope
		p.Rest(p.Interval(ctx, &scope))
		if scope.Err != nil {
			return step, scope.Err
		}
		step.EndPoll()
		// An idle source saves nothing, unless its deadline or its age must be kept.
		step.Moved = step.Moved || p.FixedInterval == 0 || p.Config.DataExp > 0
	} else if !step.Moved {
		step.Outcome = source.Skip
	}
	if len(step.Records.IDs()) > 0 {
		if err := p.DropRepeats(ctx, &step, nil); err != nil {
			return step, err
		}
	}
	p.Review(step.Records.Tally(), "")
	if p.Once && taken.Failures > 0 {
		step.Outcome, step.Err = source.Restart, fmt.Errorf("%d of the files or directories could not be read", taken.Failures)
	}
	return step, nil
}
