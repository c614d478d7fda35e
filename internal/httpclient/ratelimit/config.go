package ratelimit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"http_loader/internal/config"

	"golang.org/x/net/http/httpguts"
)

// Limits is how an input paces its requests.
type Limits struct {
	Rate     float64 // requests a second; 0 for no limit
	Headroom Headroom
	Group    string
	Headers  QuotaHeaders
}

// QuotaHeaders names the headers of an API that has its own names for a quota. Any may be empty.
type QuotaHeaders struct{ Remaining, Reset, Limit string }

// Headroom is the part of an API's quota that is left for its other clients. At most one field is set.
type Headroom struct {
	Requests float64
	Share    float64 // of the whole quota, from 0 to below 1
}

// Keys returns the keys, bound to l.
func (l *Limits) Keys() config.Group {
	return config.Group{Title: "Rate limits", Keys: []config.Key{
		{Name: "rate_limit", Value: config.Parsed("rate", &l.Rate, parseRate),
			Help: "Requests a second, evenly spaced. `50/m`, `1750/h` and `5/10s` work too. Unset or `0`, there is no limit."},
		{Name: "rate_limit_headroom", Value: config.Parsed("count or percentage", &l.Headroom, parseHeadroom), Default: "0",
			Help: "How much of the quota in the API's headers to leave for its other clients, such as `10` or `20%`."},
		{Name: "rate_limit_headers", Value: config.Parsed("list", &l.Headers, parseQuotaHeaders),
			Help: "For an API with its own names: the headers that give what remains of the quota, its reset and its size, in that order. The last two may be left out."},
		{Name: "rate_limit_group", Value: config.Text(&l.Group),
			Help: "Inputs of one process that give the same name share one rate, one quota and each other's `Retry-After`."},
	}}
}

// slowestRate is one request a day, which bounds the wait for a turn.
const slowestRate = 1.0 / (24 * 60 * 60)

var ratePattern = regexp.MustCompile(`^([0-9]*\.?[0-9]+)(?: ?/ ?([0-9]*)([smhd]))?$`)

func parseRate(s string) (float64, error) {
	m := ratePattern.FindStringSubmatch(s)
	if m == nil {
		return 0, fmt.Errorf("%.60q is not a rate such as 2, 0.5, 50/m or 5/10s", s)
	}
	rate, _ := strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
	if m[3] != "" {
		if m[2] == "" {
			m[2] = "1"
		}
		period, err := config.ParseDuration(m[2] + m[3])
		if err != nil || period == 0 {
			return 0, fmt.Errorf("%.60q has no usable period", s)
		}
		rate /= period.Seconds()
	}
	if rate > 0 && rate < slowestRate {
		return 0, fmt.Errorf("%.60q is less than one request a day; use pull_interval", s)
	}
	return rate, nil
}

func parseHeadroom(s string) (Headroom, error) {
	number, percent := strings.CutSuffix(s, "%")
	n, err := config.ParseCount(strings.TrimSpace(number))
	switch {
	case err != nil, percent && n >= 100:
		return Headroom{}, fmt.Errorf("%.60q is neither a number of requests nor a percentage below 100%%", s)
	case percent:
		return Headroom{Share: float64(n) / 100}, nil
	}
	return Headroom{Requests: float64(n)}, nil
}

func parseQuotaHeaders(s string) (QuotaHeaders, error) {
	var padded [3]string
	names := config.Items(s)
	invalid := slices.ContainsFunc(names, func(name string) bool { return !httpguts.ValidHeaderFieldName(name) })
	if len(names) == 0 || len(names) > len(padded) || invalid {
		return QuotaHeaders{}, fmt.Errorf("%.80q is not one to three names of headers, such as X-Quota-Left, X-Quota-Reset, X-Quota-Size", s)
	}
	copy(padded[:], names)
	return QuotaHeaders{Remaining: padded[0], Reset: padded[1], Limit: padded[2]}, nil
}
