package storage

import (
	"bytes"
	"maps"
)

// withChanges returns a new map. A nil change removes its entry.
func withChanges(entries, changes map[string][]byte) map[string][]byte {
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

func cloneEntries(entries map[string][]byte) map[string][]byte {
	clone := make(map[string][]byte, len(entries))
	for id, value := range entries {
		clone[id] = bytes.Clone(value)
	}
	return clone
}

// lacking returns those of the wanted entries whose keys are not among the others.
func lacking(entries, wanted map[string][]byte) map[string][]byte {
	missing := maps.Clone(wanted)
	for key := range entries {
		delete(missing, key)
	}
	return missing
}
