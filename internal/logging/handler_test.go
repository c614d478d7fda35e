package logging

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func TestEachRecordIsOneLine(t *testing.T) {
	var got []string
	log := slog.New(Handler{
		Prefix: "[a] ",
		Wants:  func(level slog.Level) bool { return level >= slog.LevelInfo },
		Print:  func(level slog.Level, line string) { got = append(got, level.String()+" "+line) },
	})
	log.Debug("unwanted")
	log.With("page", 2).WithGroup("g").Warn("one\r\n\x1b[2Jtwo", "n", 3)
	log.Info("x" + strings.Repeat("é", maxLength))
	want := []string{"WARN [a] one   [2Jtwo page=2 n=3", "INFO [a] x" + strings.Repeat("é", (maxLength-len("[a] x"))/2) + "…"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
