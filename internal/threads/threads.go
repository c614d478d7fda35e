// Package threads runs the process's Go code on one thread while its work is one chain of small pages.
//
// A request passes through several goroutines. With a core to spare, Go wakes another thread at each
// step, though nothing can be done side by side. For a small page that is a third of the CPU time.
package threads

import (
	"os"
	"runtime"
	"sync"
)

const (
	// SmallPage is the size in bytes up to which a second thread costs more than it gives.
	SmallPage = 64 << 10
	// patience is how many small pages must come one at a time. A change stops the process for a moment.
	patience = 32
)

// A Governor watches the attempts of every source. The methods of a nil Governor do nothing.
type Governor struct {
	mu     sync.Mutex
	flying int
	alone  int // small pages in a row that had no company
}

// New returns the Governor for a process, or nil if its user has chosen the number of threads.
func New() *Governor {
	if os.Getenv("GOMAXPROCS") != "" {
		return nil
	}
	return &Governor{}
}

// Begin is called before an attempt.
func (g *Governor) Begin() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.flying++; g.flying > 1 {
		g.widen()
	}
}

// End is called after it.
func (g *Governor) End(small bool) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.flying--; !small || g.flying > 0 {
		g.widen()
	} else if g.alone++; g.alone == patience {
		runtime.GOMAXPROCS(1)
	}
}

func (g *Governor) widen() {
	if g.alone >= patience {
		runtime.SetDefaultGOMAXPROCS()
	}
	g.alone = 0
}
