package paging

import (
	"encoding/json"
	"hash/maphash"
	"time"

	"http_loader/internal/decode"
	"http_loader/template"
)

// A token says which page to ask for: a link, a cursor or a number. Its value is nil for the first.
type token struct{ value any }

func (t token) MarshalJSON() ([]byte, error) { return json.Marshal(t.value) }

func (t *token) UnmarshalJSON(text []byte) error {
	t.value = decode.Parse(text)
	return nil
}

func (t token) String() string { return template.Format(t.value) }

func (t token) isFirst() bool { return t.value == nil }

// A bookmark is how far one run of pages has come, as it is stored.
type bookmark struct {
	span
	// Since is the start that is sent. A resumed cursor keeps that of the query that it belongs to.
	Since time.Time `json:"since,omitzero"`
	Token token     `json:"token,omitzero"`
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
	// Doubts counts the polls in which this run has brought nothing, since a sweep found events.
	Doubts int `json:"doubts,omitempty"`
	// Sweep says that the run reads again what a resumed cursor has brought, and then ends.
	Sweep bool `json:"sweep,omitempty"`
}

// A lane is a run of pages: those of one window, or of one poll.
type lane struct {
	bookmark

	// epoch changes when the units that are planned no longer follow from the bookmark.
	epoch   int
	flying  int   // units of this epoch
	planned token // of the last of them
	// stride is the step between numbered pages while it is safe to ask ahead, else 0.
	stride int
	// family is the page whose items are being fetched, if any.
	family *family
	// relistings counts the times that it was given up since the lane last moved, and refused holds the
	// items that were not done then.
	relistings int
	refused    []item

	notBefore time.Time
	pacer     pacer
	size      int             // the number of events on the last page
	repeats   int             // pages in a row that were like the one before, or were skipped
	visited   map[uint64]bool // what this run has asked for, by trace
}

// maxVisited bounds the tokens that a lane remembers. A longer cycle is not noticed.
const maxVisited = 10_000

var traceSeed = maphash.MakeSeed()

// trace stands for a token, which may be a link of kilobytes.
func trace(token string) uint64 { return maphash.String(traceSeed, token) }

func (l *lane) visit(token string) {
	if l.visited == nil || len(l.visited) >= maxVisited {
		l.visited = map[uint64]bool{}
	}
	l.visited[trace(token)] = true
}

// discard makes the units that are planned count for nothing.
func (l *lane) discard() {
	l.epoch++
	l.flying, l.stride = 0, 0
}

// restart takes the lane back to its first page.
func (l *lane) restart() {
	l.discard()
	l.bookmark = bookmark{span: l.span, Since: l.Start, Restarts: l.Restarts + 1, Sweep: l.Sweep}
	l.visited, l.repeats = nil, 0
}

// free reports whether the lane could be given a unit.
func (l *lane) free() bool {
	return !l.Resting && l.family == nil && (l.flying == 0 || l.stride > 0)
}

// plan returns the token for a new unit.
func (l *lane) plan() token {
	if l.flying == 0 {
		l.planned = l.Token
	} else {
		number, _ := l.planned.value.(int)
		l.planned = token{number + l.stride}
	}
	l.flying++
	return l.planned
}
