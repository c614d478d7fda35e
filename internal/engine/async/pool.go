package async

import (
	"context"
	"time"
)

// workerIdleTime is how long a goroutine waits for its next job.
const workerIdleTime = 100 * time.Millisecond

// A Pool runs each job at once, on a goroutine that has just done one if there is any. Growing a new
// goroutine's stack is a large part of what a small page costs.
type Pool chan func()

// Run starts a job.
func (p Pool) Run(ctx context.Context, job func()) {
	select {
	case p <- job:
	default:
		go p.work(ctx, job)
	}
}

func (p Pool) work(ctx context.Context, job func()) {
	idle := time.NewTimer(workerIdleTime)
	defer idle.Stop()
	for {
		job()
		idle.Reset(workerIdleTime)
		select {
		case job = <-p:
		case <-idle.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
