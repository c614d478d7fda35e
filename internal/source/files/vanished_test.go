package files

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"http_loader/internal/decode"
)

func TestAFileThatWaitedIsNotMissedOnAnotherDevice(t *testing.T) {
	name := filepath.Join(t.TempDir(), "a.log")
	var info unix.Stat_t
	must(t, os.WriteFile(name, []byte("one\ntwo\n"), 0o600))
	must(t, unix.Stat(name, &info))
	before := &entry{path: name, stat: stat{id: fileID{int64(info.Dev) + 1, 1}, size: 4}, written: true}
	f := follow(t, filepath.Dir(name), decode.Text, nil)
	_, err := f.Restore(newRegistry([]*entry{before}).journal.versions.AppendJSON(nil))
	must(t, err)
	if events := poll(t, f) + poll(t, f); events != 2 {
		t.Errorf("got %d events", events)
	}
}
