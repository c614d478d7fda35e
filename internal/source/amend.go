package source

import (
	"context"
	"io"
	"time"
)

// Amend has a function see, and perhaps change, each step of the source's planners before the engine does.
func (e *Extension) Amend(amend func(ctx context.Context, o *Options, step *Step)) {
	inner := e.Wrap
	e.Wrap = func(o Options, planner Planner) Planner {
		amended := &amendedPlanner{Planner: planner, kind: planner, options: o, amend: amend}
		if inner != nil {
			amended.Planner = inner(o, planner)
		}
		return amended
	}
}

type amendedPlanner struct {
	Planner
	kind    Planner // the kind's own, within any other extension
	options Options
	amend   func(context.Context, *Options, *Step)
}

func (p *amendedPlanner) Next(ctx context.Context) (Task, time.Time, error) {
	task, wake, err := p.Planner.Next(ctx)
	if task != nil {
		task = amendedTask{task, p}
	}
	return task, wake, err
}

// Close implements io.Closer.
func (p *amendedPlanner) Close() error {
	if files, holdsFiles := p.kind.(io.Closer); holdsFiles {
		return files.Close()
	}
	return nil
}

type amendedTask struct {
	Task
	planner *amendedPlanner
}

func (t amendedTask) Finish(ctx context.Context, reply *Reply) Step {
	step := t.Task.Finish(ctx, reply)
	t.planner.amend(ctx, &t.planner.options, &step)
	return step
}
