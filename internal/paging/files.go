package paging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source/files"
)

// local is the planner for files. Its follower takes one step at a time, so it is its own one unit.
type local struct {
	core
	follower *files.Follower
	snapshot files.Snapshot // after the steps that have finished
	polling  bool
	// reading is what the unit that is under way reads, or empty.
	reading string
	// taken is that unit's step. Only its own goroutine touches it, and the follower, until the reply comes.
	taken *files.Step
}

// newFiles returns the planner for a source that reads local files.
func newFiles(o Options) Planner {
	l, f := &local{core: newCore(o)}, o.Source.Files
	l.reader.Lines = f.Lines
	l.follower = files.New(files.Options{
		Paths: f.Paths, Exclude: f.Exclude, Reader: l.reader, Parser: f.Parser, Once: o.Once, Log: o.Log, Lost: o.Lost,
		Letters: o.Letters, Secrets: o.Source.Secrets,
	})
	return l
}

func (l *local) Restore(position []byte) (err error) {
	var saved struct {
		memory
		Files json.RawMessage `json:"files"`
	}
	if position != nil {
		if err := json.Unmarshal(position, &saved); err != nil {
			return err
		}
	}
	if l.snapshot, err = l.follower.Restore(saved.Files); err != nil {
		return err
	}
	if l.taken != nil {
		l.taken.Records.Close()
	}
	l.polling, l.reading, l.taken = false, "", nil
	return l.restore(saved.memory)
}

// Position adds the files by hand, as encoding/json would go over every byte of them again.
func (l *local) Position() Position {
	m, snapshot := l.memory, l.snapshot
	return func() ([]byte, error) {
		text, err := json.Marshal(m)
		if err != nil {
			return nil, err
		}
		return append(snapshot.AppendJSON(append(text[:len(text)-1], `,"files":`...)), '}'), nil
	}
}

func (l *local) Watermark() time.Time { return time.Time{} }

func (l *local) Next(ctx context.Context) (Unit, time.Time, error) {
	switch err := l.wait(ctx); {
	case err != nil || l.reading != "":
		return nil, time.Time{}, err
	case !l.polling && time.Now().Before(l.due):
		return l.notDue()
	}
	l.polling, l.reading = true, l.follower.Next()
	return l, time.Time{}, nil
}

func (l *local) String() string { return l.reading }

func (l *local) Request(context.Context) (*httpclient.Request, *decode.Reader, error) {
	return nil, nil, errors.ErrUnsupported
}

func (l *local) Prepare(context.Context) (func(context.Context) *Reply, error) {
	return func(ctx context.Context) *Reply {
		if l.taken == nil { // else Finish failed, and the follower has moved on
			step, err := l.follower.Step(ctx)
			if err != nil {
				return &Reply{Err: err}
			}
			l.taken = &step
		}
		return &Reply{}
	}, nil
}

func (l *local) Finish(ctx context.Context, reply *Reply) Step {
	if reply.Err != nil {
		return Step{Err: reply.Err}
	}
	taken := l.taken
	step := Step{Records: taken.Records, Moved: taken.Moved, Redelivered: taken.Redelivered, PollDone: taken.PollDone, Why: taken.Note}
	if step.PollDone {
		s := l.scope
		if l.rest(l.interval(ctx, &s)); s.err != nil {
			return Step{Err: s.err}
		}
		// An idle source saves nothing, unless its deadline or its age must be kept.
		step.Moved = step.Moved || l.fixedInterval == 0 || l.Source.DataExp > 0
	}
	if len(step.Records.IDs()) > 0 {
		if err := l.dedupe(ctx, &step); err != nil {
			return Step{Err: err}
		}
	}
	if l.review(step.Records.Tally(), ""); l.Once && taken.Failures > 0 {
		step.Err, step.GivenUp = fmt.Errorf("%d of the files or directories could not be read", taken.Failures), true
	}
	l.snapshot, l.polling, l.reading, l.taken = taken.Snapshot, !step.PollDone, "", nil
	return step
}
