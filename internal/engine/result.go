package engine

import (
	"context"

	"http_loader/internal/source"
	"http_loader/storage"
)

// A Result is what a source made of an attempt.
type Result struct {
	Failed, Moved, Stop bool
	Records             int
	// Duplicates are the ids of the events that were dropped as seen before.
	Duplicates []storage.ID
}

type callKey struct{}

// OnResult registers f for the attempt whose ctx a Sender was given. The source calls f before it writes that attempt's
// records, in the order in which it takes its replies, and logs f's error as a warning. An attempt that
// is abandoned has no result. Nor has a request of a script's own, for which OnResult reports false.
func OnResult(ctx context.Context, f func(Result) error) bool {
	c, ok := ctx.Value(callKey{}).(*call)
	if ok {
		c.observers = append(c.observers, f)
	}
	return ok
}

func (s *Source) reportResult(c *call, step source.Step) {
	if c.observers == nil {
		return
	}
	result := Result{Failed: step.Outcome.Failed(), Moved: step.Moved, Stop: step.Outcome == source.Stop, Records: step.Records.Len()}
	kept := step.Records.KeptIDs()
	for _, id := range step.Records.IDs() {
		if len(kept) > 0 && kept[0] == id {
			kept = kept[1:]
		} else {
			result.Duplicates = append(result.Duplicates, id)
		}
	}
	for _, f := range c.observers {
		if err := f(result); err != nil {
			s.log.Warn(err.Error())
		}
	}
}
