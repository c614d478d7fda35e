package template

import "slices"

// Depth is how much of a JSON value itself is read.
type Depth int

// The depths, each including those before it.
const (
	// None reads only whether the value is there, its type, and a scalar's value.
	None Depth = iota
	// Truth also reads whether a list or an object is empty.
	Truth
	// Length also reads a list's length, and an object's key names.
	Length
	// Whole reads everything.
	Whole
)

// Need says how much of a JSON value is read, so that only that is built and stored. A nil Need
// reads nothing.
type Need struct {
	Depth Depth
	// Keys are the members of an object that are read further down.
	Keys map[string]*Need
}

// Merge returns a new tree that covers both needs. Either may be nil.
func (n *Need) Merge(other *Need) *Need {
	if n == nil && other == nil {
		return nil
	}
	merged := &Need{}
	for _, need := range []*Need{n, other} {
		if need == nil {
			continue
		}
		if need.Depth == Whole {
			return &Need{Depth: Whole}
		}
		merged.Depth = max(merged.Depth, need.Depth)
		for key, member := range need.Keys {
			if merged.Keys == nil {
				merged.Keys = map[string]*Need{}
			}
			merged.Keys[key] = merged.Keys[key].Merge(member)
		}
	}
	return merged
}

// under is the need of a value that has n's value at path.
func (n *Need) under(path ...string) *Need {
	for _, key := range slices.Backward(path) {
		n = &Need{Keys: map[string]*Need{key: n}}
	}
	return n
}

// OnlyLengths reports whether something is read, and that is no more than the length of lists. A nil Need reads nothing.
func (n *Need) OnlyLengths() bool {
	if n == nil || n.Depth == Whole {
		return false
	}
	for _, member := range n.Keys {
		if !member.OnlyLengths() {
			return false
		}
	}
	return n.Depth == Length || len(n.Keys) > 0
}

// FindsMember reports whether a JSON value has one of the members that are read, and that is not null.
func (n *Need) FindsMember(value any) bool {
	object, _ := value.(map[string]any)
	if n == nil {
		return false
	}
	for name, member := range n.Keys {
		if object[name] != nil && (len(member.Keys) == 0 || member.FindsMember(object[name])) {
			return true
		}
	}
	return false
}
