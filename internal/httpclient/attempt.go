package httpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"http_loader/internal/httpclient/httpx"
)

// An attempt is one call of Do, with its body. Its hops follow each other, so it needs no lock.
type attempt struct {
	timer    *time.Timer // nil for no timeout
	deadline time.Time
	cancel   context.CancelCauseFunc // likewise

	// keeping has the body that is closed next left open, in kept.
	keeping atomic.Bool
	kept    atomic.Pointer[limitedBody]
}

type attemptKey struct{}

// startAttempt returns a context that holds a new attempt, and that ends with its timeout.
func startAttempt(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	a := &attempt{}
	ctx = context.WithValue(ctx, attemptKey{}, a)
	if timeout == 0 {
		return ctx, func() {}
	}
	ctx, a.cancel = context.WithCancelCause(ctx)
	a.deadline = time.Now().Add(timeout)
	a.timer = time.AfterFunc(timeout, func() {
		a.cancel(httpx.TimeoutError(fmt.Sprintf("not finished within the timeout of %s", timeout)))
	})
	return ctx, func() {
		a.timer.Stop()
		if a.kept.Load() == nil {
			a.cancel(nil)
		}
	}
}

func attemptOf(ctx context.Context) *attempt { return ctx.Value(attemptKey{}).(*attempt) }

// KeepOpen ends an attempt at its headers, and returns the body, which has no time limit from then on. Whatever waits
// for the response to be closed, such as the circuit breaker or a limit on requests under way, sees that now.
func KeepOpen(resp *http.Response) io.ReadCloser {
	a, ours := resp.Request.Context().Value(attemptKey{}).(*attempt)
	if !ours {
		return resp.Body
	}
	a.keeping.Store(true)
	_ = resp.Body.Close() // it stops at the limitedBody, with no error
	return keptBody{resp.Body, a}
}

// keeps reports whether a body that is being closed is to stay open.
func keeps(b *limitedBody) bool {
	a, _ := b.ctx.Value(attemptKey{}).(*attempt)
	if a == nil || !a.keeping.Swap(false) {
		return false
	}
	a.kept.Store(b)
	return true
}

// A keptBody reads through all the layers of a body, and closes the last.
type keptBody struct {
	io.Reader
	attempt *attempt
}

func (b keptBody) Close() error {
	if b.attempt.cancel != nil {
		defer b.attempt.cancel(nil)
	}
	return b.attempt.kept.Load().Close()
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
