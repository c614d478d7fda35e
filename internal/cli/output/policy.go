package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"http_loader/internal/config"
)

// A Policy says when an Output moves its file aside and begins another. The zero Policy never does.
type Policy struct {
	daily bool
	size  int64
}

// ParsePolicy reads daily, a size such as 100M, or size:N with N in MiB.
func ParsePolicy(text string) (Policy, error) {
	if text == "daily" {
		return Policy{daily: true}, nil
	}
	given := text
	if mebibytes, ok := strings.CutPrefix(text, "size:"); ok {
		text = mebibytes + "M"
	}
	size, err := config.ParseSize(text)
	if err != nil {
		return Policy{}, fmt.Errorf("%.60q is neither daily nor a size such as 100M", given)
	}
	return Policy{size: size}, nil
}

// due reports whether a file is complete, given how many bytes are about to be written. It goes by the
// file alone, so that a restart changes nothing.
func (p Policy) due(file fs.FileInfo, next int) bool {
	switch {
	case file.Size() == 0:
		return false
	case p.daily:
		return file.ModTime().Before(time.Now().Truncate(24 * time.Hour))
	}
	return p.size > 0 && next > 0 && file.Size()+int64(next) > p.size
}

// check refuses a link, such as /dev/stdout, which would be moved in place of its file.
func (p Policy) check(path string) error {
	if info, err := os.Lstat(path); p != (Policy{}) && err == nil && !info.Mode().IsRegular() {
		return errors.New(path + " is not a regular file, so it cannot be rotated")
	}
	return nil
}

// moveAside names a file after the time of its last record, and never replaces another.
func (p Policy) moveAside(path string, last time.Time) (name string, err error) {
	layout, extension := "2006-01-02T15-04-05", filepath.Ext(path)
	if p.daily {
		layout = time.DateOnly
	}
	stem := strings.TrimSuffix(path, extension) + "." + last.UTC().Format(layout)
	name = stem + extension
	for n := 2; ; n++ {
		claim, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_ = claim.Close() // it is empty
			break
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		name = fmt.Sprintf("%s_%03d%s", stem, n, extension)
	}
	if err := os.Rename(path, name); err != nil {
		return "", errors.Join(err, os.Remove(name))
	}
	return name, nil
}
