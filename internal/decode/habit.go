package decode

import (
	"fmt"
	"strings"
	"sync/atomic"

	"http_loader/internal/decode/format"
)

// A Habit is the endpoint that last answered with a format other than text. Any error message reads as
// text, so from there that is no longer taken for events. A nil Habit knows nothing.
type Habit struct{ last atomic.Pointer[answer] }

type answer struct {
	endpoint string
	format   Format
}

// check notes the format that auto has found for a response, or refuses it.
func (h *Habit) check(l format.Label, found Format) error {
	if h == nil {
		return nil
	}
	last := h.last.Load()
	switch known := last != nil && last.endpoint == l.Name; {
	case found == Text && known:
		return fmt.Errorf("the body is lines of text, where it was %s before; if those are events, set format", strings.ToUpper(string(last.format)))
	case found != Text && !known:
		h.last.Store(&answer{l.Name, found})
	}
	return nil
}
