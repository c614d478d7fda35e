package paging

import (
	"fmt"
	"log/slog"
	"time"
)

const (
	// freeEmptyPages is how many pages in a row may be empty before the next ones are slowed.
	freeEmptyPages = 10
	// emptyPageStep is added to the gap for each further one, up to emptyPageGap.
	emptyPageStep = 100 * time.Millisecond
	emptyPageGap  = time.Second
)

// A pacer slows a source that pages on and on through nothing, as it does past the end of an API
// that never says there is one.
type pacer struct {
	empty  int
	warned bool
}

// gap takes note of a page, and returns how long to wait instead of wanted.
func (p *pacer) gap(log *slog.Logger, empty bool, wanted time.Duration) time.Duration {
	if !empty {
		*p = pacer{}
		return wanted
	}
	p.empty++
	least := min(time.Duration(p.empty-freeEmptyPages)*emptyPageStep, emptyPageGap)
	if least <= wanted || least <= 0 {
		return wanted
	}
	if !p.warned {
		p.warned = true
		log.Warn(fmt.Sprintf("%d pages in a row were empty, so the next ones are slowed to one a second; "+
			"if the API has no more, check how this input finds the last page", p.empty))
	}
	return least
}
