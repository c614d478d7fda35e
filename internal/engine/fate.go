package engine

import (
	"context"

	"http_loader/internal/source"
	"http_loader/storage"
)

// A Fate is what a source made of an attempt.
type Fate struct {
	Failed, Moved, Stop bool
	Records             int
	// Duplicates are the ids of the events that were dropped as seen before.
	Duplicates []storage.ID
}

type exchangeKey struct{}

// OnFate is for a Sender, which gives it its ctx. The source calls f before it writes that attempt's
// records, in the order in which it takes its replies, and logs f's error as a warning. An attempt that
// is abandoned has no fate. Nor has a request of a script's own, for which OnFate reports false.
func OnFate(ctx context.Context, f func(Fate) error) bool {
	e, ok := ctx.Value(exchangeKey{}).(*exchange)
	if ok {
		e.followers = append(e.followers, f)
	}
	return ok
}

func (s *Source) tellFate(e *exchange, step source.Step) {
	if e.followers == nil {
		return
	}
	fate := Fate{Failed: step.Outcome.Failed(), Moved: step.Moved, Stop: step.Outcome == source.Stop, Records: step.Records.Len()}
	kept := step.Records.KeptIDs()
	for _, id := range step.Records.IDs() {
		if len(kept) > 0 && kept[0] == id {
			kept = kept[1:]
		} else {
			fate.Duplicates = append(fate.Duplicates, id)
		}
	}
	for _, f := range e.followers {
		if err := f(fate); err != nil {
			s.log.Warn(err.Error())
		}
	}
	e.followers = nil
}
