package destination

import (
	"cmp"
	"fmt"
)

// Newest is the last release whose outputs were read for the table.
var Newest = Version{5, 1, 1}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// Less reports whether v is before other. The unknown Version is before every release.
func (v Version) Less(other Version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor, v.Patch-other.Patch) < 0
}

// mayBeFrom reports whether v is unknown, or is first or later.
func (v Version) mayBeFrom(first Version) bool { return v == Version{} || !v.Less(first) }
