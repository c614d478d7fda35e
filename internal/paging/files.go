package paging

// newFiles returns the planner for a source that reads local files.
func newFiles(o Options) Planner { return &templates{core: newCore(o)} }
