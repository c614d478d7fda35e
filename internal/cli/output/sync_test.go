package output_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"http_loader/internal/cli/output"
	"http_loader/internal/config"
)

// A pipe stands in for the file during one sync, which then fails once, as it does after a write-back error.
func TestAFailedSyncIsNotForgotten(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "records"))
	must(t, err)
	out, err := output.New(file)
	must(t, err)
	defer out.Close()
	sink, other := out.Sink(config.Delivered), out.Sink(config.Delivered)
	write(t, sink, "1\n")
	wantDelivered(t, sink, 1, nil)
	write(t, sink, "2\n")
	write(t, other, "3\n")

	fd := int(file.Fd())
	kept, err := unix.Dup(fd)
	must(t, err)
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, unix.Dup2(int(writer.Fd()), fd))
	wantDelivered(t, sink, 1, syscall.EINVAL)
	must(t, errors.Join(unix.Dup2(kept, fd), unix.Close(kept), reader.Close(), writer.Close()))

	wantDelivered(t, sink, 1, syscall.EINVAL)
	wantDelivered(t, other, 0, syscall.EINVAL)
	if err := out.Sink(config.Accepted).Write(t.Context(), []byte("4\n"), 1); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("a later write gave %v", err)
	}
}
