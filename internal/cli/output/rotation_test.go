package output_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/output"
	"http_loader/internal/config"
	"http_loader/internal/engine/delivery"
)

func TestARenamedFileIsLeft(t *testing.T) {
	sink, path := toFile(t, "")
	write(t, sink, "1\n")
	must(t, os.Rename(path, path+".1"))
	write(t, sink, "2\n")
	wantContent(t, path+".1", "1\n")
	wantContent(t, path, "2\n")
	must(t, os.Remove(path))
	write(t, sink, "3\n")
	wantContent(t, path, "3\n")
	wantDelivered(t, sink, 3, nil)
}

func TestAFileThatCannotComeBackLosesNothingInSilence(t *testing.T) {
	sink, path := toFile(t, "")
	moved := filepath.Dir(path) + ".moved"
	must(t, os.Rename(filepath.Dir(path), moved))
	write(t, sink, "1\n")
	wantContent(t, filepath.Join(moved, "records"), "1\n")
	must(t, os.RemoveAll(moved))
	if err := sink.Write(t.Context(), []byte("2\n"), 1); !errors.Is(err, delivery.ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestWhatATruncationDestroysIsWrittenAgain(t *testing.T) {
	for name, tt := range map[string]struct{ copied, want string }{
		"all was copied":    {"old\n1\n22\n3\n", "4\n"},
		"two came late":     {"old\n1\n", "22\n3\n4\n"},
		"a line was cut":    {"old\n1\n2", "22\n3\n4\n"},
		"it is not a copy":  {"old\n7\n77\n7\n", "1\n22\n3\n4\n"},
		"all of them later": {"old\n", "1\n22\n3\n4\n"},
	} {
		t.Run(name, func(t *testing.T) {
			sink, path := toFile(t, "old\n")
			write(t, sink, "1\n22\n", "3\n")
			must(t, os.WriteFile(path+".1", []byte(tt.copied), 0o600))
			must(t, os.Truncate(path, 0))
			write(t, sink, "4\n")
			wantContent(t, path, tt.want)
		})
	}
}

func TestATruncationIsNoticedWithoutAWrite(t *testing.T) {
	sink, path := toFile(t, "")
	write(t, sink, "1\n")
	must(t, os.Truncate(path, 0))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			break
		}
	}
	wantContent(t, path, "1\n")
}

func TestRotationsUnderLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records")
	out, err := output.Open(path, output.Policy{}, slog.New(slog.DiscardHandler))
	must(t, err)
	sink, written, stop := out.Sink(config.Accepted), make(chan int), make(chan struct{})
	go func() {
		defer close(written)
		for n := 0; sink.Write(t.Context(), fmt.Appendf(nil, "%d\n", n), 1) == nil; n++ {
			select {
			case written <- n:
			case <-stop:
				written <- n
				return
			default:
			}
		}
	}()
	for i := range 20 {
		for range 3 { // so that one rotation has been noticed before the next
			<-written
		}
		if old := fmt.Sprint(path, ".", i); i%2 == 0 {
			must(t, os.Rename(path, old))
		} else {
			copyTruncate(t, path, old)
		}
	}
	close(stop)
	var last int
	for last = range written {
		continue
	}
	must(t, out.Close())
	seen := map[string]bool{}
	files, _ := filepath.Glob(path + "*")
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			seen[line] = true
		}
	}
	for n := range last + 1 {
		if !seen[fmt.Sprintln(n)] {
			t.Fatalf("line %d of %d is lost", n, last)
		}
	}
}

func copyTruncate(t *testing.T, path, old string) {
	from, err := os.Open(path)
	must(t, err)
	info, err := from.Stat()
	must(t, err)
	to, err := os.Create(old)
	must(t, err)
	_, err = io.CopyN(to, from, info.Size())
	must(t, errors.Join(err, from.Close(), to.Close(), os.Truncate(path, 0)))
}

func TestTheLastOfManyLargeWritesAreWrittenAgain(t *testing.T) {
	sink, path := toFile(t, "")
	var lines []string
	for n := range 90 { // several times as much as is kept, in writes of many sizes
		lines = append(lines, strings.Repeat(fmt.Sprintf("%03d ", n), 1+n*7919%(300<<10))+"\n")
	}
	for range 2 {
		write(t, sink, lines...)
	}
	content, err := os.ReadFile(path)
	must(t, err)
	late := strings.Join(lines[66:], "")
	must(t, os.WriteFile(path+".1", content[:len(content)-len(late)], 0o600))
	must(t, os.Truncate(path, 0))
	write(t, sink, "end\n")
	if got, _ := os.ReadFile(path); string(got) != late+"end\n" {
		t.Errorf("the file has %d bytes, which are not the %d that were lost and one more line", len(got), len(late))
	}
}
