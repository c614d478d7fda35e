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

// hostsRemembered bounds the memory spent on saying a thing once, as a server can name hosts without end.
const hostsRemembered = 1000

// A guard decides which hosts may have an input's credentials, and keeps a record of their use.
type guard struct {
	allowed hostPatterns
	secrets *secret.Set
	log     *slog.Logger
	audits  *logging.Throttle

	mu   sync.Mutex
	told map[string]bool // by origin
}

func newGuard(o Options) (*guard, error) {
	allowed, err := parseHosts("allowed_hosts", o.Config.AllowedHosts, false)
	if err != nil {
		return nil, err
	}
	return &guard{allowed: allowed, secrets: o.Secrets, log: o.Log, audits: newThrottle(), told: map[string]bool{}}, nil
}

// newThrottle is for lines that may come once a day or many times a second.
func newThrottle() *logging.Throttle {
	return &logging.Throttle{Every: 10 * time.Minute, CountRepeats: true}
}

// audit records that a credential was read or exchanged. The log adds the input and the time.
func (g *guard) audit(event string) { g.audits.Log(g.log, slog.LevelInfo, event, "audit: "+event) }

// standing is how far a hop's host is trusted.
type standing int

const (
	stranger  standing = iota // gets the request bare
	downgrade                 // plain http after https: likewise, whatever the host
	allowed                   // named in allowed_hosts
	own                       // named in the request's own config
)

func (g *guard) standing(home *url.URL, r *Request, h hop) standing {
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
	return stranger
}

// admitBare checks that a hop which gets no credentials carries none in its URL or body either.
func (g *guard) admitBare(h hop, s standing) error {
	origin := httpx.Origin(h.url)
	why := "the config does not name that host; add it to allowed_hosts if it should have them"
	if s == downgrade {
		why = "they never go from https down to http, even to a host in allowed_hosts"
	}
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
	if g.told[origin] || len(g.told) >= hostsRemembered {
		return false
	}
	g.told[origin] = true
	return true
}
