package output_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/output"
	"http_loader/internal/config"
	"http_loader/internal/engine/delivery"
)

func rotating(t *testing.T, path, text string) delivery.Sink {
	policy, err := output.ParsePolicy(text)
	must(t, err)
	out, err := output.Open(path, policy, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { _ = out.Close() })
	return out.Sink(config.Delivered)
}

func TestRotationBySizeKeepsEveryRecordInOrder(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "events.ndjson")
	must(t, os.WriteFile(path, []byte("old\n"), 0o600))
	sink := rotating(t, path, "8")
	write(t, sink, "one\n", "two\n", "a long one\n", "3\n", "4\n")
	wantDelivered(t, sink, 5, nil)
	moved, _ := filepath.Glob(filepath.Join(dir, "events.*.ndjson"))
	var got []string
	for _, file := range append(moved, path) {
		content, _ := os.ReadFile(file)
		got = append(got, string(content))
	}
	if !slices.Equal(got, []string{"old\none\n", "two\n", "a long one\n", "3\n4\n"}) {
		t.Errorf("%q hold %q", moved, got)
	}
}

func TestDailyRotationReplacesNoFile(t *testing.T) {
	dir := t.TempDir()
	path, then := filepath.Join(dir, "events.ndjson"), time.Date(2020, 3, 4, 23, 59, 0, 0, time.UTC)
	must(t, os.WriteFile(filepath.Join(dir, "events.2020-03-04.ndjson"), []byte("older\n"), 0o600))
	must(t, os.WriteFile(path, []byte("old\n"), 0o600))
	must(t, os.Chtimes(path, then, then))
	write(t, rotating(t, path, "daily"), "new\n")
	wantContent(t, filepath.Join(dir, "events.2020-03-04.ndjson"), "older\n")
	wantContent(t, filepath.Join(dir, "events.2020-03-04_002.ndjson"), "old\n")
	wantContent(t, path, "new\n")
}

// The name is as long as a name can be, so there is none to move it to.
func TestAFileThatCannotBeMovedStillTakesRecords(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("x", 255))
	sink := rotating(t, path, "2")
	write(t, sink, "1\n", "2\n", "3\n")
	wantDelivered(t, sink, 3, nil)
	wantContent(t, path, "1\n2\n3\n")
}

func TestALinkIsNotRotated(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink("file", link))
	policy, err := output.ParsePolicy("size:1")
	must(t, err)
	if _, err := output.Open(link, policy, slog.New(slog.DiscardHandler)); !strings.Contains(fmt.Sprint(err), "cannot be rotated") {
		t.Errorf("got %v", err)
	}
}
