package poll

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	firstBackoff = time.Second
	lastBackoff  = 5 * time.Minute
	// reminder is how often a failure that lasts is logged again.
	reminder = 10 * time.Minute
	// kindsLogged is how many different errors of one outage are logged between reminders.
	kindsLogged = 3
)

// trouble follows a run of failures: it spaces the attempts, and keeps the log short.
type trouble struct {
	log     *slog.Logger
	backoff *backoff.ExponentialBackOff

	failures int
	since    time.Time
	loggedAt time.Time
	logged   map[string]bool
}

func newTrouble(log *slog.Logger) *trouble {
	return &trouble{log: log, logged: map[string]bool{}, backoff: &backoff.ExponentialBackOff{
		InitialInterval: firstBackoff, MaxInterval: lastBackoff, Multiplier: 2, RandomizationFactor: 0.25,
	}}
}

// failed reports a failure, and returns how long to wait: the backoff, or least if that is longer.
func (t *trouble) failed(err error, least time.Duration) time.Duration {
	if t.failures++; t.failures == 1 {
		t.since = time.Now()
	}
	if time.Since(t.loggedAt) >= reminder {
		clear(t.logged)
	}
	wait, level := max(t.backoff.NextBackOff(), least), slog.LevelDebug
	if !t.logged[err.Error()] && len(t.logged) < kindsLogged {
		t.logged[err.Error()], t.loggedAt, level = true, time.Now(), slog.LevelError
	}
	message := fmt.Sprintf("%v; the position holds, next attempt in %s", err, wait.Round(100*time.Millisecond))
	if t.failures > 1 {
		message += fmt.Sprintf(" (%d failures in %s)", t.failures, time.Since(t.since).Round(time.Second))
	}
	t.log.Log(context.Background(), level, message)
	return wait
}

// over ends a run of failures, if there is one.
func (t *trouble) over(what string) {
	if t.failures > 0 {
		t.log.Info(fmt.Sprintf("%s again, after %d failed attempts in %s", what, t.failures, time.Since(t.since).Round(time.Second)))
		t.failures = 0
		t.backoff.Reset()
		clear(t.logged)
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
