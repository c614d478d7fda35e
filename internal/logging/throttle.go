package logging

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A Throttle keeps a line of the log from repeating. It is safe for concurrent use.
type Throttle struct {
	// Every is how long a kind of line is not repeated.
	Every time.Duration

	mu       sync.Mutex
	loggedAt map[string]time.Time // by kind
}

// Log logs a message at a level, or as a debug line if one of its kind was logged lately.
func (t *Throttle) Log(log *slog.Logger, level slog.Level, kind, message string) {
	if !t.due(kind) {
		level = slog.LevelDebug
	}
	log.Log(context.Background(), level, message)
}

func (t *Throttle) due(kind string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, ever := t.loggedAt[kind]; ever && time.Since(last) < t.Every {
		return false
	}
	if t.loggedAt == nil {
		t.loggedAt = map[string]time.Time{}
	}
	t.loggedAt[kind] = time.Now()
	return true
}
