package paged

import (
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/internal/source/paged/window"
)

// A bookmark is how far one run of pages has come, as it is stored.
type bookmark struct {
	window.Span
	// Since is the start that is sent. A resumed cursor keeps that of the query that it belongs to.
	Since time.Time   `json:"since,omitzero"`
	Token style.Token `json:"token,omitzero"`
	// Count is the number of events on the pages before.
	Count int `json:"count,omitempty"`
	// Sum is the checksum of the last page. With Again, that was the very page that is asked for next.
	Sum   uint32 `json:"sum,omitempty"`
	Again bool   `json:"again,omitempty"`
	// Restarts counts the times that the run has fallen back to its first page.
	Restarts int `json:"restarts,omitempty"`

	// Resting says that the run is at its end, and the next poll goes on from Token.
	Resting bool `json:"resting,omitempty"`
	// Proven says that the server has offered a token at the end of this run, as a place to resume.
	Proven bool `json:"proven,omitempty"`
	// Misses counts the polls in which this run has brought nothing, since a sweep found events.
	Misses int `json:"doubts,omitempty"`
	// Sweep says that the run reads again what a resumed cursor has brought, and then ends.
	Sweep bool `json:"sweep,omitempty"`
}

// A run is a run of pages: those of one window, or of one poll.
type run struct {
	bookmark
	source.Trail

	// epoch changes when the tasks that are planned no longer follow from the bookmark.
	epoch    int
	inFlight int         // tasks of this epoch
	planned  style.Token // of the last of them
	// stride is the step between numbered pages while it is safe to ask ahead, else 0.
	stride int
	// itemPage is the page whose items are being fetched, if any.
	itemPage *itemPage
	// relistings counts the times that it was given up since the run last moved, and refused holds the
	// items that were not done then.
	relistings int
	refused    []item

	notBefore time.Time
	size      int // the number of events on the last page
}

// discard makes the tasks that are planned count for nothing.
func (r *run) discard() {
	r.epoch++
	r.inFlight, r.stride = 0, 0
}

// restart takes the run back to its first page.
func (r *run) restart() {
	r.discard()
	r.bookmark = bookmark{Span: r.Span, Since: r.Start, Restarts: r.Restarts + 1, Sweep: r.Sweep}
	r.Trail = source.Trail{}
}

// free reports whether the run could be given a task.
func (r *run) free() bool {
	return !r.Resting && r.itemPage == nil && (r.inFlight == 0 || r.stride > 0)
}

// plan returns the token for a new task.
func (r *run) plan() style.Token {
	if r.inFlight == 0 {
		r.planned = r.Token
	} else {
		number, _ := r.planned.Value.(int)
		r.planned = style.Token{Value: number + r.stride}
	}
	r.inFlight++
	return r.planned
}
