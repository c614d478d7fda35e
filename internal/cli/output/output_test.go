package output_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"http_loader/internal/cli/output"
	"http_loader/internal/config"
	"http_loader/internal/engine/delivery"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// toFile opens a file that already has some content.
func toFile(t *testing.T, content string) (sink delivery.Sink, path string) {
	path = filepath.Join(t.TempDir(), "records")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	out, err := output.Open(path, output.Policy{}, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { _ = out.Close() })
	return out.Sink(config.Delivered), path
}

func toPipe(t *testing.T) (out *output.Output, reader *os.File) {
	reader, writer, err := os.Pipe()
	must(t, err)
	out, err = output.New(writer)
	must(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), out.Close() })
	return out, reader
}

func write(t *testing.T, sink delivery.Sink, lines ...string) {
	t.Helper()
	for _, line := range lines {
		must(t, sink.Write(t.Context(), []byte(line), 1))
	}
}

func wantDelivered(t *testing.T, sink delivery.Sink, want uint64, wantErr error) {
	t.Helper()
	if got, err := sink.Delivered(t.Context()); got != want || !errors.Is(err, wantErr) {
		t.Errorf("delivered: %d, %v; want %d, %v", got, err, want, wantErr)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("the file holds %q, %v; want %q", got, err, want)
	}
}

func take(t *testing.T, reader io.Reader, n int) {
	t.Helper()
	_, err := io.ReadFull(reader, make([]byte, n))
	must(t, err)
}

func TestTheFirstRecordStartsALine(t *testing.T) {
	for before, want := range map[string]string{"": "new\n", "old\n": "old\nnew\n", "old\nto": "old\nto\nnew\n"} {
		sink, path := toFile(t, before)
		write(t, sink, "new\n")
		wantDelivered(t, sink, 1, nil)
		wantContent(t, path, want)
	}
}

// A limit on the size of files stands in for the disk: a write goes through in part, then fails.
func TestAFullDiskLeavesWholeLines(t *testing.T) {
	sink, path := toFile(t, "old\n")
	write(t, sink, "one\n")
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 14, Max: limit.Max}))
	err := sink.Write(t.Context(), []byte("two\nthree\n"), 2)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, delivery.ErrLost) || !errors.Is(err, syscall.EFBIG) {
		t.Errorf("the write gave %v", err)
	}
	wantDelivered(t, sink, 1, nil)
	wantContent(t, path, "old\none\n")

	must(t, sink.Reset(t.Context()))
	write(t, sink, "two\nthree\n")
	wantDelivered(t, sink, 1, nil)
	wantContent(t, path, "old\none\ntwo\nthree\n")
}

func TestAPipeDeliversWhatItsReaderHasTaken(t *testing.T) {
	out, reader := toPipe(t)
	sink, accepting := out.Sink(config.Delivered), out.Sink(config.Accepted)
	write(t, sink, "one\n")
	write(t, accepting, "own\n")
	write(t, sink, "two\n", "end\n")
	wantDelivered(t, accepting, 1, nil)
	wantDelivered(t, sink, 0, nil)
	take(t, reader, len("one\nown\ntwo"))
	wantDelivered(t, sink, 1, nil)
	take(t, reader, 1)
	wantDelivered(t, sink, 2, nil)

	must(t, reader.Close())
	wantDelivered(t, sink, 2, syscall.EPIPE)
	if err := sink.Write(t.Context(), []byte("more\n"), 1); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("the write gave %v", err)
	}
}

func TestAStalledReaderCannotHoldUpAStop(t *testing.T) {
	out, _ := toPipe(t)
	sink := out.Sink(config.Delivered)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := sink.Write(ctx, make([]byte, 4<<20), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("the write gave %v", err)
	}
	wantDelivered(t, sink, 0, nil)
}

func TestSourcesDoNotMixTheirLines(t *testing.T) {
	out, reader := toPipe(t)
	a, b := strings.Repeat("a", 1<<20)+"\n", strings.Repeat("b", 1<<20)+"\n"
	var writers sync.WaitGroup
	for _, line := range []string{a, b} {
		writers.Go(func() {
			if err := out.Sink(config.Delivered).Write(t.Context(), []byte(line), 1); err != nil {
				t.Error(err)
			}
		})
	}
	got := make([]byte, len(a+b))
	_, err := io.ReadFull(reader, got)
	writers.Wait()
	if must(t, err); string(got) != a+b && string(got) != b+a {
		t.Error("the lines are mixed")
	}
}
