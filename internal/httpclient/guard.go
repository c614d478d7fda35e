package httpclient

import (
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/logging"
	"http_loader/internal/secret"
)

// hostsRemembered bounds the memory spent on warning once for each host, as a server can name hosts without end.
const hostsRemembered = 1000

const backendAdvice = "if that host is a server behind the API's proxy, add it to backend_hosts"

// A guard decides which hosts may have an input's credentials, and keeps a record of their use.
type guard struct {
	allowed  hostPatterns
	backends hostPatterns
	secrets  *secret.Set
	log      *slog.Logger
	audits   *logging.Throttle

	mu     sync.Mutex
	warned map[string]bool // by origin
}

func newGuard(o Options) (*guard, error) {
	allowed, err := parseHosts("allowed_hosts", o.Config.AllowedHosts, false)
	if err != nil {
		return nil, err
	}
	backends, err := parseHosts("backend_hosts", o.Config.BackendHosts, false)
	if err != nil {
		return nil, err
	}
	return &guard{allowed: allowed, backends: backends, secrets: o.Secrets, log: o.Log, audits: newThrottle(), warned: map[string]bool{}}, nil
}

// newThrottle is for lines that may come once a day or many times a second.
func newThrottle() *logging.Throttle {
	return &logging.Throttle{Every: 10 * time.Minute, CountRepeats: true}
}

// audit records that a credential was read or exchanged. The log adds the input and the time.
func (g *guard) audit(event string) { g.audits.Log(g.log, slog.LevelInfo, event, "audit: "+event) }

// front returns u or, if a server behind home's proxy has put its own address there, the same resource at home.
func (g *guard) front(home *url.URL, r *Request, u *url.URL) *url.URL {
	if !g.backends.match(u) || sameSite(home, u) || r.Trusted && sameSite(r.URL, u) {
		return u
	}
	moved := *u
	moved.Scheme, moved.User, moved.Host = home.Scheme, nil, home.Host
	return &moved
}

// trust is how far a hop's host is trusted.
type trust int

const (
	untrusted trust = iota // gets the request bare
	downgrade              // plain http after https: likewise, whatever the host
	allowed                // named in allowed_hosts
	own                    // named in the request's own config
)

func (g *guard) trust(home *url.URL, r *Request, h hop) trust {
	plain := h.url.Scheme != "https"
	switch {
	case plain && h.afterTLS:
		return downgrade
	case sameSite(home, h.url), r.Trusted && sameSite(r.URL, h.url):
		return own
	case plain && home.Scheme == "https":
		return downgrade
	case g.allowed.match(h.url):
		return allowed
	}
	return untrusted
}

// checkBare checks that a hop which gets no credentials carries none in its URL or body either.
func (g *guard) checkBare(h hop, t trust) error {
	origin := httpx.Origin(h.url)
	why := "the config does not name that host; add it to allowed_hosts if it should have them"
	if t == downgrade {
		why = "they never go from https down to http, even to a host in allowed_hosts"
	}
	why += "; " + backendAdvice
	if g.holdsSecret(h.url.String()) || g.holdsSecret(string(h.body)) {
		return fmt.Errorf("not sent, as its URL or body holds a secret, and credentials are withheld from %s: %s", origin, why)
	}
	if g.firstTime(origin) {
		g.log.Warn(fmt.Sprintf("credentials and headers are withheld from %s: %s", origin, why))
	}
	return nil
}

// holdsSecret also looks under percent-encoding, which every server spells in its own way.
func (g *guard) holdsSecret(text string) bool {
	unescaped, _ := url.PathUnescape(text) // empty if malformed
	return g.secrets.Contains(text) || g.secrets.Contains(unescaped)
}

func (g *guard) firstTime(origin string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.warned[origin] || len(g.warned) >= hostsRemembered {
		return false
	}
	g.warned[origin] = true
	return true
}
