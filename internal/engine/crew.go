package engine

import (
	"context"
	"time"
)

// crewLinger is how long a goroutine waits for its next job.
const crewLinger = 100 * time.Millisecond

// A crew runs each job at once, on a goroutine that has just done one if there is any. Growing a new
// goroutine's stack is a large part of what a small page costs.
type crew chan func()

func (c crew) run(ctx context.Context, job func()) {
	select {
	case c <- job:
	default:
		go c.work(ctx, job)
	}
}

func (c crew) work(ctx context.Context, job func()) {
	linger := time.NewTimer(crewLinger)
	defer linger.Stop()
	for {
		job()
		linger.Reset(crewLinger)
		select {
		case job = <-c:
		case <-linger.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
