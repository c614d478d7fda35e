// Package secret reads an input's secrets and keeps them out of everything we write.
package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	// valuesKept is how many values of one name stay hidden, so that an echo of a token that was
	// just replaced is still caught.
	valuesKept = 3

	// passingKept bounds the names that are met after Settle, as a server can name cookies without end.
	passingKept = 64

	// StandIn is the value of a missing secret that a Set does without. It passes for a token and for a host,
	// and is not a text that an event would hold.
	StandIn = "stand-in-for-a-secret.invalid"
)

// A Set holds the secrets of one input. It is safe for concurrent use.
type Set struct {
	// CanLack, unless nil, says which secrets are StandIn when they are missing. Set it before the first use.
	CanLack func(name string) bool

	dir string

	mu        sync.RWMutex
	values    map[string][]string // by name, newest first
	spellings []spelling          // of all values, longest first
	sessions  map[string]bool     // the names of the values that a login gives anew
	echoes    []echo              // of those values
	variables []variable
	written   string     // the config that the variables stand in
	all       []spelling // of the values and the variables, longest first
	settled   bool
	passing   []string          // the names first met after Settle, oldest first
	settings  map[string]string // values of the config that are too common to hide, for Unseal
	origins   map[string]string // where each value that was read came from, by name
	audit     func(event string)
}

// NewSet returns a Set that looks for secrets in dir, which may be empty, and then in the
// environment.
func NewSet(dir string) *Set {
	return &Set{
		dir: dir, values: map[string][]string{}, sessions: map[string]bool{},
		settings: map[string]string{}, origins: map[string]string{},
	}
}

// Lookup returns the present value of {{secrets.name}}, and hides it from then on.
func (s *Set) Lookup(name string) (string, error) {
	value, origin, err := s.read(name)
	if err != nil {
		return "", err
	}
	s.note(referencePrefix+name, value, origin)
	return value, nil
}

func (s *Set) read(name string) (value, origin string, err error) {
	where := "secrets_dir is not set"
	if s.dir != "" {
		path := filepath.Join(s.dir, name)
		value, err := readFile(path)
		if err == nil {
			return value, path, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", "", fmt.Errorf("secret %s: %w", name, err)
		}
		where = "there is no file " + path
	}
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, "the environment", nil
	}
	if s.CanLack != nil && s.CanLack(name) {
		return StandIn, "a stand-in", nil
	}
	return "", "", &MissingError{name, where}
}

// A MissingError says that a secret is neither in a file nor in the environment.
type MissingError struct{ Name, where string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("secret %s is missing: %s, and the environment variable %s is not set", e.Name, e.where, e.Name)
}

// ReadFile returns the present content of the file that a config key names, and hides it from then on.
func (s *Set) ReadFile(key, path string) (string, error) {
	value, err := readFile(path)
	if err == nil {
		s.note(key, value, path)
	}
	return value, err
}

func readFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	value := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && value == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return value, err
}

// Audit tells audit of each secret that has been read from a file or the environment, and from then on
// of each that is read for the first time or has changed.
func (s *Set) Audit(audit func(event string)) {
	s.mu.Lock()
	s.audit = audit
	origins := maps.Clone(s.origins)
	s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(origins)) {
		audit(name + " was read from " + origins[name])
	}
}

// note hides a value that was just read, and has it audited if it is news.
func (s *Set) note(name, value, origin string) {
	s.mu.Lock()
	changed := s.add(name, value)
	_, known := s.origins[name]
	s.origins[name] = origin
	audit := s.audit
	s.mu.Unlock()
	switch {
	case audit == nil:
	case !known:
		audit(name + " was read from " + origin)
	case changed:
		audit(name + " has changed, and was read again from " + origin)
	}
}

// Add hides value from now on. The name says where the value comes from, such as a config key or
// "oauth2 access token", and must be the same after a restart.
func (s *Set) Add(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(name, value)
}

// add reports whether the value is new.
func (s *Set) add(name, value string) bool {
	known := s.values[name]
	if len(value) < shortest || len(known) > 0 && known[0] == value {
		return false
	}
	if value == "true" || value == "false" || value == "null" {
		s.keepSetting(name, value)
		return false
	}
	if s.settled && len(known) == 0 {
		s.addPassing(name)
	}
	if strings.HasPrefix(name, hookPrefix) {
		s.sessions[name] = true
	}
	known = slices.DeleteFunc(known, func(older string) bool { return older == value })
	s.values[name] = slices.Insert(known[:min(len(known), valuesKept-1)], 0, value)
	s.respell()
	return true
}

// keepSetting keeps a value that is not hidden, as a saved position may still refer to it.
func (s *Set) keepSetting(name, value string) {
	if !s.settled {
		s.settings[name] = value
	}
}

// addPassing makes room from the middle: the first names are those of the login, and stay in use.
func (s *Set) addPassing(name string) {
	if len(s.passing) == passingKept {
		const middle = passingKept / 2
		delete(s.values, s.passing[middle])
		delete(s.sessions, s.passing[middle])
		s.passing = slices.Delete(s.passing, middle, middle+1)
	}
	s.passing = append(s.passing, name)
}

// Settle says that every secret of the config has been added. Later ones, such as tokens and cookies,
// are masked but not sealed: the next process could not put them back.
func (s *Set) Settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = true
}

// current returns the newest value known under name.
func (s *Set) current(name string) (string, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if known := s.values[name]; len(known) > 0 {
		return known[0], true
	}
	value, known := s.settings[name]
	return value, known
}
