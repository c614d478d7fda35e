package httpclient

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/ratelimit"
)

// An attempt is one call of Do, with its body. Its hops follow each other, so it needs no lock.
type attempt struct {
	timer    *time.Timer // nil for no timeout
	deadline time.Time
	// endless says that its body has no time limit.
	endless atomic.Bool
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

// KeepOpen lifts the time limits from the body of a response of Do, and counts the attempt as a success however that ends.
func KeepOpen(resp *http.Response) {
	if a, ours := resp.Request.Context().Value(attemptKey{}).(*attempt); ours {
		a.suspend()
		a.endless.Store(true)
	}
	if body, ours := resp.Body.(*attemptBody); ours {
		body.report(ratelimit.Healthy)
	}
}

// isEndless reports whether ctx is of an attempt that is kept open.
func isEndless(ctx context.Context) bool {
	a, _ := ctx.Value(attemptKey{}).(*attempt)
	return a != nil && a.endless.Load()
}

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
