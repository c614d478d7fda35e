package storage

import (
	"bytes"
	"maps"
)

// WithChanges returns a new map of dead letters, coverage or credentials. A nil change removes its entry.
func WithChanges(entries, changes map[string][]byte) map[string][]byte {
	changed := make(map[string][]byte, len(entries))
	maps.Copy(changed, entries)
	for id, value := range changes {
		if value == nil {
			delete(changed, id)
		} else {
			changed[id] = value
		}
	}
	return changed
}

// CloneEntries returns a deep copy.
func CloneEntries(entries map[string][]byte) map[string][]byte {
	clone := make(map[string][]byte, len(entries))
	for id, value := range entries {
		clone[id] = bytes.Clone(value)
	}
	return clone
}
