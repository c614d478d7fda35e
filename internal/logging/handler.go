// Package logging prints log records as single lines of plain text.
package logging

import (
	"context"
	"log/slog"
	"strings"
	"unicode"
)

// maxLength keeps a line within what Fluent Bit's logger prints whole.
const maxLength = 3500

// A Handler is a slog.Handler that passes each record to Print as one line.
type Handler struct {
	Prefix string
	Wants  func(slog.Level) bool
	Print  func(level slog.Level, line string)

	suffix string
}

// Enabled implements slog.Handler.
func (h Handler) Enabled(_ context.Context, level slog.Level) bool { return h.Wants(level) }

// Handle implements slog.Handler. Messages quote servers, so nothing in one may start another line or
// steer a terminal.
func (h Handler) Handle(_ context.Context, r slog.Record) error {
	line := h.Prefix + r.Message + h.suffix
	r.Attrs(func(a slog.Attr) bool {
		line += " " + a.String()
		return true
	})
	if len(line) > maxLength {
		line = strings.ToValidUTF8(line[:maxLength], "") + "…"
	}
	h.Print(r.Level, strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, line))
	return nil
}

// WithAttrs implements slog.Handler.
func (h Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, a := range attrs {
		h.suffix += " " + a.String()
	}
	return h
}

// WithGroup implements slog.Handler. Lines have no groups.
func (h Handler) WithGroup(string) slog.Handler { return h }
