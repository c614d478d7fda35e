package auth

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"http_loader/internal/httpclient/httpx"
)

// A credential is what a login yields.
type credential interface {
	// send signs req, which it may change, and passes it to next.
	send(req *http.Request, next http.RoundTripper) (*http.Response, error)

	// refusedBy reports whether a response says that the credential is no longer good.
	refusedBy(resp *http.Response) bool
}

// A session signs requests with a credential that it obtains once and keeps until it runs out or is
// refused. One attempt causes at most one login on refusal, so the caller's backoff paces logins too.
type session struct {
	// obtain logs in. A lifetime of 0 means until the credential is refused.
	obtain func(ctx context.Context) (c credential, lifetime time.Duration, err error)
	next   http.RoundTripper

	mu      sync.Mutex
	latest  *login
	renewal Renewal
}

// A login is one call of obtain, shared by all who need it. Its fields are set when done is closed.
type login struct {
	done       chan struct{}
	credential credential
	renewAt    time.Time // zero for never
	err        error
	abandoned  bool // it failed because the attempt that ran it ended
}

// attemptLogins holds the sessions that have logged in for one attempt. Its requests follow each other, so it
// needs no lock.
type attemptLogins map[*session]bool

type attemptKey struct{}

// NewAttempt returns the context for one attempt at a request, with all its redirects.
func NewAttempt(ctx context.Context) context.Context {
	return context.WithValue(ctx, attemptKey{}, attemptLogins{})
}

func loginsOf(ctx context.Context) attemptLogins { return ctx.Value(attemptKey{}).(attemptLogins) }

func (s *session) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	var refused *login
	for {
		l, err := s.current(ctx, refused)
		if err != nil {
			return nil, err
		}
		resp, err := l.credential.send(httpx.Rewind(req), s.next)
		if err != nil {
			return nil, err
		}
		fresh := loginsOf(ctx)[s]
		doubted := s.doubts(l, req.URL, resp, fresh)
		if fresh || !doubted && !l.credential.refusedBy(resp) {
			return resp, nil
		}
		httpx.Discard(resp)
		refused = l
		loginsOf(ctx)[s] = true
	}
}

// doubts reports whether a response to a request with l is worth another login, though it is no clear refusal.
func (s *session) doubts(l *login, u *url.URL, resp *http.Response, fresh bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l != s.latest { // another request has replaced it, so the repeat costs no login
		return Forbids(resp.StatusCode, resp.Header)
	}
	doubted := s.renewal.Answered(u, resp.StatusCode, resp.Header, fresh)
	if doubted {
		s.latest = nil
	}
	return doubted
}

// signInAgain has the next request log in, unless logins have lately been of no help.
func (s *session) signInAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && s.renewal.Requested() {
		s.latest = nil
	}
}

func (s *session) throttled() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renewal.Throttled()
}

// current returns a good login other than refused, running one or waiting for one if need be.
func (s *session) current(ctx context.Context, refused *login) (*login, error) {
	for {
		l, mine := s.join(refused)
		if !l.finished() {
			loginsOf(ctx)[s] = true
		}
		if mine {
			s.run(ctx, l)
			return l, l.err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-l.done:
			if !l.abandoned {
				return l, l.err
			}
		}
	}
}

// join returns the login to use, and whether it is a new one for the caller to run.
func (s *session) join(refused *login) (l *login, mine bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l = s.latest
	if l != nil && l != refused && !l.expired() {
		return l, false
	}
	s.latest = &login{done: make(chan struct{})}
	s.renewal.LoggedIn()
	return s.latest, true
}

func (s *session) run(ctx context.Context, l *login) {
	defer close(l.done)
	var lifetime time.Duration
	l.credential, lifetime, l.err = s.obtain(ctx)
	l.abandoned = l.err != nil && ctx.Err() != nil
	if lifetime > 0 {
		l.renewAt = time.Now().Add(lifetime)
	}
}

func (l *login) finished() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (l *login) expired() bool {
	return l.finished() && (l.err != nil || !l.renewAt.IsZero() && !time.Now().Before(l.renewAt))
}

// early shortens a lifetime that a server gave, so that a credential does not run out on its way.
func early(lifetime time.Duration) time.Duration {
	return lifetime - min(lifetime/10, 30*time.Second)
}
