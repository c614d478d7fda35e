package demo

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"time"
)

// Event is one entry of the audit log.
type Event struct {
	ID     string `json:"id"`
	Time   string `json:"time"` // RFC 3339 in UTC, to the millisecond
	Actor  string `json:"actor"`
	Action string `json:"action"`
	Target string `json:"target"`
	IP     string `json:"ip"`
}

// ID returns the id of event n. Events are numbered from 0, oldest first.
func ID(n int) string { return fmt.Sprintf("evt-%06d", n) }

// backlogSpan is over an hour so that a config which asks for the last whole hour finds events.
const backlogSpan = 90 * time.Minute

// A stream computes each event from its number, and stores none.
type stream struct {
	start   time.Time
	backlog int
	every   time.Duration
}

// count is how many events there are at the given time.
func (s stream) count(now time.Time) int {
	if s.every <= 0 {
		return s.backlog
	}
	return s.backlog + int(max(now.Sub(s.start), 0)/s.every)
}

// time is when event n happened. It is no finer than what is printed, so filters agree with it.
func (s stream) time(n int) time.Time {
	if n >= s.backlog {
		return s.start.Add(time.Duration(n-s.backlog+1) * s.every).Truncate(time.Millisecond)
	}
	elapsed := backlogSpan.Milliseconds() * int64(n) / int64(s.backlog)
	return s.start.Add(time.Duration(elapsed)*time.Millisecond - backlogSpan)
}

// before is how many of the first count events happened before t.
func (s stream) before(t time.Time, count int) int {
	return sort.Search(count, func(n int) bool { return !s.time(n).Before(t) })
}

var activities = []struct{ action, target string }{
	{"session.start", "app"},
	{"session.denied", "app"},
	{"document.view", "document"},
	{"document.share", "document"},
	{"document.delete", "document"},
	{"group.add_member", "group"},
	{"role.grant", "role"},
	{"api_key.create", "key"},
	{"report.export", "report"},
}

// networks are the ranges that RFC 5737 reserves for documentation.
var networks = []string{"192.0.2", "198.51.100", "203.0.113"}

func (s stream) event(n int) Event {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	user, activity := 1+random.IntN(40), activities[random.IntN(len(activities))]
	return Event{
		ID:     ID(n),
		Time:   s.time(n).UTC().Format("2006-01-02T15:04:05.000Z"),
		Actor:  fmt.Sprintf("user-%d@example.com", user),
		Action: activity.action,
		Target: fmt.Sprintf("%s-%d", activity.target, 1+random.IntN(200)),
		IP:     fmt.Sprintf("%s.%d", networks[user%len(networks)], 10+user),
	}
}
