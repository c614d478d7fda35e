package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"http_loader/internal/secret"
)

const (
	firstBackoff  = time.Second
	lastBackoff   = 5 * time.Minute
	backoffJitter = 0.25
	// reminder is how often a failure that lasts is logged again.
	reminder = 10 * time.Minute
	// kindsLogged is how many different errors of one outage are logged between reminders.
	kindsLogged = 3
)

// A troubleKind is something that can keep failing, apart from the others.
type troubleKind int

const (
	requesting troubleKind = iota
	saving
	delivering
	leasing
	passing // whole passes
	troubleKinds
)

// trouble follows a run of failures: it spaces the attempts, and keeps the log short.
type trouble struct {
	log     *slog.Logger
	stats   *stats
	kind    troubleKind
	backoff *backoff.ExponentialBackOff
	// fault is what the failures are shown as.
	fault Fault

	failures int
	since    time.Time
	loggedAt time.Time
	logged   map[string]bool
}

func (s *Source) newTrouble(kind troubleKind) *trouble {
	t := &trouble{
		log: s.log, stats: &s.stats, kind: kind, fault: StateFault, logged: map[string]bool{},
		backoff: &backoff.ExponentialBackOff{
			InitialInterval: firstBackoff, MaxInterval: lastBackoff, Multiplier: 2, RandomizationFactor: s.jitter,
		},
	}
	t.show(nil)
	return t
}

func (t *trouble) show(err error) {
	t.stats.update(func(status *Status) {
		t.stats.troubles[t.kind] = outage{t.fault, t.failures}
		if err != nil {
			status.LastError, status.LastErrorAt = err.Error(), time.Now()
		}
	})
}

// failed reports a failure, and returns how long to wait: the backoff, or least if that is longer.
func (t *trouble) failed(err error, least time.Duration) time.Duration {
	wait := max(t.backoff.NextBackOff(), least)
	t.report(err, fmt.Sprintf("; the position holds, next attempt in %s", wait.Round(100*time.Millisecond)))
	return wait
}

// lasts reports a failure whose attempts someone else spaces.
func (t *trouble) lasts(err error) { t.report(err, "") }

func (t *trouble) report(err error, outlook string) {
	if t.failures++; t.failures == 1 {
		t.since = time.Now()
	}
	t.show(err)
	if time.Since(t.loggedAt) >= reminder {
		clear(t.logged)
	}
	level := slog.LevelDebug
	if !t.logged[err.Error()] && len(t.logged) < kindsLogged {
		t.logged[err.Error()], t.loggedAt, level = true, time.Now(), slog.LevelError
	}
	if t.failures > 1 {
		outlook += fmt.Sprintf(" (%d failures in %s)", t.failures, time.Since(t.since).Round(time.Second))
	}
	t.log.Log(context.Background(), level, secret.MaskNamed(err.Error())+outlook)
}

// over ends a run of failures, if there is one.
func (t *trouble) over(what string) {
	if t.failures > 0 {
		t.log.Info(fmt.Sprintf("%s again, after %d failed attempts in %s", what, t.failures, time.Since(t.since).Round(time.Second)))
		t.failures = 0
		t.backoff.Reset()
		clear(t.logged)
		t.show(nil)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
