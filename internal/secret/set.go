// Package secret reads an input's secrets and keeps them out of everything we write.
package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// valuesKept is how many values of one name stay hidden, so that an echo of a token that was
// just replaced is still caught.
const valuesKept = 3

// A Set holds the secrets of one input. It is safe for concurrent use.
type Set struct {
	dir string

	mu        sync.RWMutex
	values    map[string][]string // by name, newest first
	spellings []spelling          // of all values, longest first
	passing   map[string]bool     // the names first met after Settle; nil before it
}

// NewSet returns a Set that looks for secrets in dir, which may be empty, and then in the
// environment.
func NewSet(dir string) *Set {
	return &Set{dir: dir, values: map[string][]string{}}
}

// Lookup returns the present value of {{secrets.name}}, and hides it from then on.
func (s *Set) Lookup(name string) (string, error) {
	value, err := s.read(name)
	if err != nil {
		return "", err
	}
	s.Add(referencePrefix+name, value)
	return value, nil
}

func (s *Set) read(name string) (string, error) {
	where := "secrets_dir is not set"
	if s.dir != "" {
		path := filepath.Join(s.dir, name)
		content, err := os.ReadFile(path)
		if err == nil {
			value := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
			if value == "" {
				return "", fmt.Errorf("secret %s: %s is empty", name, path)
			}
			return value, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("secret %s: %w", name, err)
		}
		where = "there is no file " + path
	}
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("secret %s is missing: %s, and the environment variable %s is not set", name, where, name)
}

// Add hides value from now on. The name says where the value comes from, such as a config key or
// "oauth2 access token", and must be the same after a restart.
func (s *Set) Add(name, value string) {
	if len(value) < shortest {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.values[name]
	if len(known) > 0 && known[0] == value {
		return
	}
	if s.passing != nil && len(known) == 0 {
		s.passing[name] = true
	}
	s.values[name] = slices.Insert(known[:min(len(known), valuesKept-1)], 0, value)
	s.spellings = spell(s.values)
}

// Settle says that every secret of the config has been added. Later ones, such as tokens and cookies,
// are masked but not sealed: the next process could not put them back.
func (s *Set) Settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passing = map[string]bool{}
}

// current returns the newest value known under name.
func (s *Set) current(name string) (string, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if known := s.values[name]; len(known) > 0 {
		return known[0], true
	}
	return "", false
}
