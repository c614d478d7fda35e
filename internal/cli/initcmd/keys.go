package initcmd

import "slices"

// A Key is one line of an input.
type Key struct{ Name, Value string }

// Keys are in the order in which they are printed.
type Keys []Key

func (k Keys) index(name string) int {
	return slices.IndexFunc(k, func(key Key) bool { return key.Name == name })
}

// Get returns the value of a key, or "".
func (k Keys) Get(name string) string {
	if i := k.index(name); i >= 0 {
		return k[i].Value
	}
	return ""
}

// With returns a copy in which more keys are added or replaced. An empty value removes its key.
func (k Keys) With(more ...Key) Keys {
	k = slices.Clone(k)
	for _, key := range more {
		if i := k.index(key.Name); i >= 0 {
			k[i] = key
		} else {
			k = append(k, key)
		}
	}
	return slices.DeleteFunc(k, func(key Key) bool { return key.Value == "" })
}
