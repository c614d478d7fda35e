package ratelimit

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"http_loader/internal/decode/timefmt"
)

const (
	// MaxWait bounds the wait that a server can ask for.
	MaxWait = 24 * time.Hour

	// unknownReset is how long a quota is believed whose headers do not say when it is renewed.
	unknownReset = 5 * time.Second
)

// Throttled reports whether a response says that we are asking too often.
func Throttled(status int, h http.Header) bool {
	switch status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusBadRequest, http.StatusForbidden, http.StatusServiceUnavailable:
		for _, q := range quotaTexts(h) {
			if q.remaining != "" && q.spent() {
				return true
			}
		}
		return h.Get("Retry-After") != ""
	}
	return false
}

// Rejected reports whether a response is a 400, 403 or 404 that is not throttling. Those are how servers answer a
// request in which a value is spelt wrongly.
func Rejected(status int, h http.Header) bool {
	return (status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound) && !Throttled(status, h)
}

// ServerWait returns how long a response asks us to wait, at most a day, or 0. A point in time is
// measured against the response's Date, if it has one, as the server's clock may not agree with now.
func ServerWait(status int, h http.Header, now time.Time) time.Duration {
	wait := ParseWait(h.Get("Retry-After"), h, now)
	if wait <= 0 && Throttled(status, h) {
		for _, q := range quotaTexts(h) {
			if q.spent() { // the reset of another quota may be hours off, and is not what stopped us
				wait = max(wait, ParseWait(q.reset, h, now))
			}
		}
	}
	return min(max(wait, 0), MaxWait)
}

func serverTime(h http.Header, now time.Time) time.Time {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		return date
	}
	return now
}

// Quotas returns the quotas of which a response says how much remains. A Retry-After overrides
// a later reset.
func Quotas(status int, h http.Header, now time.Time) map[string]Quota {
	longest := MaxWait
	if wait := ServerWait(status, h, now); wait > 0 {
		longest = wait
	}
	known := map[string]Quota{}
	for name, q := range quotaTexts(h) {
		remaining, ok := leadingNumber(q.remaining)
		if !ok {
			continue
		}
		reset := unknownReset
		if q.reset != "" {
			reset = ParseWait(q.reset, h, now)
		}
		size, _ := leadingNumber(q.size)
		known[name] = Quota{Size: size, Remaining: remaining, Reset: min(reset, longest)}
	}
	return known
}

var number = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?`)

// leadingNumber reads the number that a value such as "100, 100;w=60" starts with.
func leadingNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(number.FindString(text), 64)
	return n, err == nil
}

// A quotaText is what the headers say of one rate limit. Any part may be missing.
type quotaText struct{ size, remaining, reset string }

// spent reports whether nothing is known to remain.
func (q quotaText) spent() bool {
	n, err := strconv.ParseFloat(q.remaining, 64)
	return q.remaining == "" || err == nil && n < 1
}

var (
	// quotaHeader matches a name without its dashes. What stands around the part names the quota.
	quotaHeader = regexp.MustCompile(`ratelimit(.*?)(limit|remaining|resetafter|reset|retryafter)(.*)`)

	// These take apart the one-line form, as in `RateLimit: "minute";r=0;t=30, "day";r=9;t=800`.
	quotaPolicy = regexp.MustCompile(`,\s*"`)
	quotaField  = regexp.MustCompile(`\b(limit|r|remaining|t|reset)=([0-9.]+)`)
)

func quotaTexts(h http.Header) map[string]quotaText {
	found := map[string]quotaText{}
	set := func(name, part, value string) {
		q := found[name]
		switch part {
		case "limit":
			q.size = value
		case "r", "remaining":
			q.remaining = value
		default:
			q.reset = value
		}
		found[name] = q
	}
	for name := range h {
		if !strings.Contains(name, "imit") { // names are canonical, and the pattern is slow
			continue
		}
		if m := quotaHeader.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(name), "-", "")); m != nil {
			set(m[1]+m[3], m[2], h.Get(name))
		}
	}
	if policies := h["Ratelimit"]; policies != nil {
		for i, policy := range quotaPolicy.Split(strings.Join(policies, ","), -1) {
			for _, m := range quotaField.FindAllStringSubmatch(policy, -1) {
				set(strconv.Itoa(i), m[1], m[2])
			}
		}
	}
	return found
}

// ParseWait reads a delay, or a point in time by the clock of the server that sent h. It returns 0 for
// what it cannot read.
func ParseWait(text string, h http.Header, now time.Time) time.Duration {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0
	}
	n, err := strconv.ParseFloat(text, 64)
	if err == nil && n < 1e8 { // which is both three years and the year 1973
		return time.Duration(max(n, 0) * float64(time.Second))
	}
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	t, err := http.ParseTime(text)
	if err != nil {
		t, err = timefmt.Format{}.Parse(text)
	}
	switch {
	case err == nil:
		return t.Sub(serverTime(h, now))
	case n > 0: // too large for a time in any unit
		return MaxWait
	}
	return 0
}
