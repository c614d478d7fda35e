package auth

import (
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/ratelimit"
)

const (
	// A login that did not help is not repeated for firstHold, which doubles up to longestHold.
	firstHold   = 30 * time.Second
	longestHold = 15 * time.Minute

	// pathsRemembered bounds the memory of where a credential has worked, as children have paths without end.
	pathsRemembered = 1000
)

// A pace spaces out logins for as long as they do not help. Its zero value allows one at once.
type pace struct {
	hold  time.Duration
	until time.Time
}

// take reports whether a login is allowed now, and if so holds the next one back.
func (p *pace) take() bool {
	if time.Now().Before(p.until) {
		return false
	}
	p.hold = min(max(2*p.hold, firstHold), longestHold)
	p.until = time.Now().Add(p.hold)
	return true
}

// A Renewal decides when to replace a credential that may have run out, where the server does not say so with a 401.
// A 403 may as well mean a missing permission or a rate limit, and only a login tells which. So one is tried at once,
// and further ones ever more rarely until one helps. It is not safe for concurrent use.
type Renewal struct {
	// These are about the present credential.
	workedAt            map[string]bool // by path
	answers, complaints int

	// A path that is always forbidden must not delay the login for one that has stopped working.
	lapsed, forbidden, requested pace

	// throttled says that the last response turned out to be throttling, as the next refusal will be too.
	throttled bool

	// trial is the pace that allowed the last login on a doubt, at trialPath, until that path has answered again.
	trial     *pace
	trialPath string
}

// LoggedIn says that there is a new credential.
func (r *Renewal) LoggedIn() { r.workedAt, r.answers, r.complaints = nil, 0, 0 }

// Answered takes each response to a request with the present credential, and reports whether to log in and repeat
// the request. fresh says that the credential was obtained for this very request.
func (r *Renewal) Answered(u *url.URL, status int, h http.Header, fresh bool) bool {
	r.answers++
	throttled := r.throttled
	r.throttled = false
	// A web application sends a lapsed session to a page for signing in, whose address we may not know.
	doubtful := Forbids(status, h) || httpx.IsRedirect(status) && (r.workedAt[u.Path] || r.isTrial(u))
	if r.isTrial(u) {
		if !doubtful {
			*r.trial = pace{}
		}
		r.trial = nil
	}
	if status < http.StatusMultipleChoices {
		r.noteWorking(u.Path)
	}
	if fresh || throttled || !doubtful {
		return false
	}
	p := &r.forbidden
	if r.workedAt[u.Path] {
		p = &r.lapsed
	}
	if !p.take() {
		return false
	}
	r.trial, r.trialPath = p, u.Path
	return true
}

func (r *Renewal) isTrial(u *url.URL) bool { return r.trial != nil && r.trialPath == u.Path }

func (r *Renewal) noteWorking(path string) {
	if r.workedAt == nil {
		r.workedAt = map[string]bool{}
	}
	if len(r.workedAt) < pathsRemembered {
		r.workedAt[path] = true
	}
}

// Throttled says that the body of a response has shown it to be throttling.
func (r *Renewal) Throttled() { r.throttled = true }

// Requested says that the config takes a response for the end of the session, and reports whether to log in.
func (r *Renewal) Requested() bool {
	r.complaints++
	if r.answers > r.complaints { // the credential has worked, so the last login helped
		r.requested = pace{}
	}
	return r.answers > 0 && r.requested.take()
}

// Forbids reports whether a response is a 403 that is not known to be throttling, or a 4xx of the server's own
// invention, as the 419, 440 and 498 for the end of a session are.
func Forbids(status int, h http.Header) bool {
	return status == http.StatusForbidden && !ratelimit.Throttled(status, h) || status/100 == 4 && http.StatusText(status) == ""
}
