package bolt

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"http_loader/storage"
)

const extension = ".http_loader.db"

// Path returns the path of a source's state file.
func Path(d storage.Dir, id string) string {
	return filepath.Join(d.Path, url.PathEscape(id)+extension)
}

// Unclaimed lists the state files that no running source holds.
func Unclaimed(d storage.Dir) []string {
	entries, _ := os.ReadDir(d.Path) // the list is only a hint for the log
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) && !locked(filepath.Join(d.Path, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
