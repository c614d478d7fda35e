package secret

import (
	"context"
	"log/slog"
)

// Logger returns a logger that masks the Set's secrets in all it passes on to log.
func (s *Set) Logger(log *slog.Logger) *slog.Logger {
	return slog.New(maskingHandler{next: log.Handler(), set: s})
}

type maskingHandler struct {
	next slog.Handler
	set  *Set
}

func (h maskingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h maskingHandler) Handle(ctx context.Context, r slog.Record) error {
	masked := slog.NewRecord(r.Time, r.Level, h.set.Mask(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		masked.AddAttrs(h.mask(a))
		return true
	})
	return h.next.Handle(ctx, masked)
}

func (h maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		masked[i] = h.mask(a)
	}
	return maskingHandler{next: h.next.WithAttrs(masked), set: h.set}
}

func (h maskingHandler) WithGroup(name string) slog.Handler {
	return maskingHandler{next: h.next.WithGroup(name), set: h.set}
}

func (h maskingHandler) mask(a slog.Attr) slog.Attr {
	return slog.String(a.Key, h.set.Mask(a.Value.Resolve().String()))
}
