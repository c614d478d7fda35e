package coverage

import "slices"

// states lists them so that none undoes a later one. Their places are what is stored.
var states = []State{Unread, Open, Closed, Lost}

// A record is what is kept of one hour.
type record struct {
	count  Count
	state  uint64 // its place in states
	reason string
	last   uint64 // the offset of its newest event
	// dropped counts the drops of dead letters since it was last counted anew. Their ids are known, so a backfill
	// passes over them, and recovers nothing.
	dropped uint64

	// Once the ids of its events are forgotten, those up to the offset doubt may come again. So the hour is counted
	// anew in again, which takes the place of count when it has passed it.
	doubt uint64
	again Count
}

func (r *record) add(more Count, s span) {
	r.last = max(r.last, s.last)
	if s.first > r.doubt {
		r.count.Add(more)
	}
	if r.doubt == 0 {
		return
	}
	r.again.Add(more)
	if r.again.Events > r.count.Events {
		r.replace(r.again)
	}
}

func (r *record) recount(count Count) {
	if count.Events >= r.count.Events && count.Events > 0 {
		r.replace(count)
		r.last = lastOffset
	}
}

// replace keeps the number of late events, which a second reading cannot tell.
func (r *record) replace(count Count) {
	count.Late = max(count.Late, r.count.Late)
	r.count, r.dropped = count, 0
}

func (r *record) forgetIDs() { r.doubt, r.again = r.last, Count{} }

func (r *record) is(s State) bool { return states[r.state] == s }

func (r *record) mark(m Mark) {
	if m.State == Lost && (!r.is(Lost) || r.reason == "") {
		r.reason = m.Reason
	}
	if m.Recovers && r.is(Lost) && r.dropped == 0 || m.Retracts && !r.is(Lost) {
		r.state = 0
	}
	r.state = max(r.state, uint64(max(0, slices.Index(states, m.State))))
}
