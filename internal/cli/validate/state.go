package validate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"http_loader/internal/secret"
	"http_loader/storage/remote"
)

// checkState looks at where the state and the recordings would go.
func (s *subject) checkState() {
	c := s.source
	if c == nil {
		return
	}
	if c.Cluster.URL.IsSet() {
		if store, err := remote.Open(c.Cluster.URL.Get); err != nil {
			s.say(Error, "state_url", "key state_url: %v", err)
		} else {
			_ = store.Close() // it has not connected
		}
	}
	s.checkDir("data_dir", c.DataDir)
	s.checkDir("record_dir", c.Admin.RecordDir)
}

// checkDir only warns, as Fluent Bit may run as another user or on another machine.
func (s *subject) checkDir(key, dir string) {
	if dir == "" {
		return
	}
	info, err := os.Stat(dir)
	for ; errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); info, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	switch {
	case err == nil && !info.IsDir():
		err = unix.ENOTDIR
	case err == nil:
		err = unix.Access(dir, unix.W_OK|unix.X_OK)
	case errors.Unwrap(err) != nil:
		err = errors.Unwrap(err)
	}
	if err != nil {
		s.say(Warning, key, "key %s: this user cannot write in %s: %v", key, dir, err)
	}
}

// checkBeside finds what two inputs cannot both have.
func (s *subject) checkBeside(other *subject) {
	if s.Name == other.Name {
		s.say(Error, "alias", "the input at %s:%d has the same alias; give each its own", other.File, other.Line)
		return
	}
	a, b := s.source, other.source
	if a == nil || b == nil {
		return
	}
	if a.Admin.Listen != "" && a.Admin.Listen == b.Admin.Listen && plain(a.Admin.Token) != plain(b.Admin.Token) {
		s.say(Error, "admin_token", "key admin_token: input %s gives another for the same admin_listen", other.Name)
	}
	if a.ID == b.ID && !s.altered && !other.altered && s.store() == other.store() {
		s.say(Error, "", "it would share its state with input %s at %s:%d, which asks the same; give each an alias",
			other.Name, other.File, other.Line)
	}
}

// store tells apart the places where states are kept.
func (s *subject) store() string {
	c := s.source
	if c.Cluster.URL.IsSet() || c.DataDir == "" {
		return plain(c.Cluster.URL)
	}
	dir, _ := filepath.Abs(c.DataDir) // without a working directory, no relative one can be used anyway
	return dir
}

func plain(text secret.Text) string {
	value, _ := text.Get() // a missing secret has been reported
	return value
}
