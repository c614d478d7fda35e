package httpclient

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// quietTime is how long a line is kept from coming again.
const quietTime = 10 * time.Minute

// A sparseLog is for what may happen once a day or many times a second. Repeats go to the debug level,
// and the next line that gets through counts them.
type sparseLog struct {
	log *slog.Logger

	mu     sync.Mutex
	topics map[string]topic
}

type topic struct {
	shownAt time.Time
	skipped int
}

func newSparseLog(log *slog.Logger) *sparseLog {
	return &sparseLog{log: log, topics: map[string]topic{}}
}

func (s *sparseLog) write(level slog.Level, name, line string) {
	s.mu.Lock()
	switch t := s.topics[name]; {
	case level == slog.LevelDebug:
	case time.Since(t.shownAt) < quietTime:
		level = slog.LevelDebug
		s.topics[name] = topic{t.shownAt, t.skipped + 1}
	default:
		if t.skipped > 0 {
			line += fmt.Sprintf(" (and %d times since the last such line)", t.skipped)
		}
		s.topics[name] = topic{shownAt: time.Now()}
	}
	s.mu.Unlock()
	s.log.Log(context.Background(), level, line)
}
