package httpclient

import (
	"context"
	"fmt"
	"time"

	"http_loader/internal/httpclient/httpx"
)

// An attempt is one call of Do, with its body. Its hops follow each other, so it needs no lock.
type attempt struct {
	timer    *time.Timer // nil for no timeout
	deadline time.Time
}

type attemptKey struct{}

// startAttempt returns a context that holds a new attempt, and that ends with its timeout.
func startAttempt(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	a := &attempt{}
	ctx = context.WithValue(ctx, attemptKey{}, a)
	if timeout == 0 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	a.deadline = time.Now().Add(timeout)
	a.timer = time.AfterFunc(timeout, func() {
		cancel(httpx.TimeoutError(fmt.Sprintf("not finished within the timeout of %s", timeout)))
	})
	return ctx, func() {
		a.timer.Stop()
		cancel(nil)
	}
}

func attemptOf(ctx context.Context) *attempt { return ctx.Value(attemptKey{}).(*attempt) }

// suspend stops the timeout's clock until resume is called.
func (a *attempt) suspend() (resume func()) {
	if a.timer == nil || !a.timer.Stop() {
		return func() {}
	}
	left := time.Until(a.deadline)
	return func() {
		a.deadline = time.Now().Add(left)
		a.timer.Reset(left)
	}
}
