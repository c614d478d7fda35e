package httpclient

import (
	"errors"
	"time"

	"http_loader/internal/httpclient/auth"
	"http_loader/internal/httpclient/ratelimit"
)

// AskedWait is ratelimit.ServerWait for an error from Do: how long a login or token endpoint asked us to wait, or
// how long the circuit breaker stays open.
func AskedWait(err error) time.Duration {
	if r, ok := errors.AsType[*auth.RefusalError](err); ok {
		return r.Wait
	}
	if open, ok := errors.AsType[*ratelimit.OpenError](err); ok {
		return open.Left
	}
	return 0
}

// SignInStatus returns the status with which a login or token endpoint gave no credential, if that is
// what an error from Do is about, or 0.
func SignInStatus(err error) int {
	if r, ok := errors.AsType[*auth.RefusalError](err); ok {
		return r.Status
	}
	return 0
}
