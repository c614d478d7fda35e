package paging

// newScripted returns the planner for a source with a script.
func newScripted(o Options) Planner { return &templates{core: newCore(o)} }
