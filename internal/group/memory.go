package group

import (
	"os"
	"runtime/debug"
	"sync"
)

// From crowd sources on, nearly all memory is theirs and stays. Garbage may then add crowdedPercent to it, and not as much again.
const crowd, crowdedPercent = 1000, 35

// census is global, as the collector is.
var census struct {
	sync.Mutex
	sources      int
	usualPercent int
}

// count notes that a source has been opened (1) or closed (-1).
func count(change int) {
	census.Lock()
	defer census.Unlock()
	census.sources += change
	switch {
	case os.Getenv("GOGC") != "":
	case change > 0 && census.sources == crowd:
		census.usualPercent = debug.SetGCPercent(crowdedPercent)
	case change < 0 && census.sources == crowd-1:
		debug.SetGCPercent(census.usualPercent)
	}
}
