package rig

import (
	"os"
	"path/filepath"

	"http_loader/internal/deadletter"
	"http_loader/storage/bolt"
)

// Letters returns the dead letters that are in the state file now, oldest first.
func (s *Source) Letters() []deadletter.Letter {
	s.rig.Helper()
	file := s.stateCopy()
	defer file.Close()
	letters, err := deadletter.Read(s.rig.Context(), file)
	s.rig.Must(err)
	return letters
}

// ChangeLetters stops the source, and changes the dead-letter queue in its state file.
func (s *Source) ChangeLetters(change func(*deadletter.Queue) error) {
	s.rig.Helper()
	s.Stop()
	file, err := bolt.OpenFile(s.StateFile())
	s.rig.Must(err)
	defer file.Close()
	var queue deadletter.Queue
	s.rig.Must(queue.Load(s.rig.Context(), file))
	s.rig.Must(change(&queue))
}

// stateCopy opens a copy of the state file, as a running source holds the lock on its own.
func (s *Source) stateCopy() *bolt.File {
	s.rig.Helper()
	path := filepath.Join(s.rig.TempDir(), "copy")
	s.rig.Must(os.WriteFile(path, s.stateBytes(), 0o600))
	file, err := bolt.OpenFile(path)
	s.rig.Must(err)
	return file
}
