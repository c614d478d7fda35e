package paged

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/source"
)

// habits is what an API has shown of its paging, as it is stored.
type habits struct {
	// Of is a checksum of the keys under which it did.
	Of uint32 `json:"of,omitempty"`
	// Largest is the most events that a page has had.
	Largest int `json:"largest,omitempty"`
	// Offers says that a link or a cursor has been found, and SaysMore that has_more_path has been true.
	Offers   bool `json:"offers,omitempty"`
	SaysMore bool `json:"says_more,omitempty"`
	// SaysEnd says that the server has made it false, and OmitsEnd that a page with events has had nothing for it.
	SaysEnd  bool `json:"says_end,omitempty"`
	OmitsEnd bool `json:"omits_end,omitempty"`
	// Capped says that has_more_path has been false for a page with more after it.
	Capped bool `json:"capped,omitempty"`
	// Scrolls says that the same cursor has brought the next page, and Echoes that it has brought the same.
	Scrolls bool `json:"scrolls,omitempty"`
	Echoes  bool `json:"echoes,omitempty"`
	// Varies says that a link or a cursor has led to another.
	Varies bool `json:"varies,omitempty"`
	// Twins says that a page has had identical events.
	Twins bool `json:"twins,omitempty"`
	// WholeOffsets says that an offset inside a page has been refused.
	WholeOffsets bool `json:"whole_offsets,omitempty"`

	// GrowsAtStart says that new events have come before a cursor that was kept for them.
	GrowsAtStart bool `json:"grows_at_start,omitempty"`
	// Ascends and Descends say that the whole list had its oldest or its newest events first. Newest is the time of the
	// newest of any finished run.
	Ascends  bool      `json:"ascends,omitempty"`
	Descends bool      `json:"descends,omitempty"`
	Newest   time.Time `json:"newest,omitzero"`
	// ByArrival says that a list of the oldest first has had an event after a newer one.
	ByArrival bool `json:"by_arrival,omitempty"`
}

// checks is how a planner stands with its checks, as it is stored.
type checks struct {
	// Unchecked says that the end of a run has been left unchecked, for want of allowance.
	Unchecked bool `json:"unchecked,omitempty"`
	// Answered says that the API has answered in another way since a range was put in doubt.
	Answered bool `json:"answered,omitempty"`
	// PaidAt is the index of the request by which all checks so far are paid for.
	PaidAt int `json:"paid_at,omitempty"`
	// LookedAt is when the last good reading from the start of the list began.
	LookedAt time.Time `json:"looked_at,omitzero"`
}

// pagingSum returns the checksum of the keys that habits depend on.
func (k *Kind) pagingSum() uint32 {
	keys, _ := json.Marshal([]any{k.style.Name, k.style.Param, k.style.Need, source.NeedOf(k.hasMore), k.common.Limit}) // all are plain values
	return crc32.ChecksumIEEE(keys)
}

// A request that only checks on others is paid for by checkPrice of these. freeChecks may be made on credit.
// What is owed beyond mostOwed of them is forgiven, or one long doubt would put off all checks for days.
const (
	checkPrice = 20
	freeChecks = 3
	mostOwed   = 10
)

func (pl *planner) mayCheck() bool {
	return pl.Range != nil || pl.backfill() != nil || pl.checks.PaidAt-pl.Memory.Index < freeChecks*checkPrice-checkPrice/2
}

func (pl *planner) payForCheck() {
	pl.checks.PaidAt = min(max(pl.checks.PaidAt, pl.Memory.Index)+checkPrice, pl.Memory.Index+mostOwed*checkPrice)
}

// learn takes note of a page that the run moves past.
func (pl *planner) learn(run *run, s summary) {
	h := pl.habits
	h.Largest, h.Twins = max(h.Largest, s.tally.Met), h.Twins || s.tally.Twins > 0
	h.Offers, h.SaysMore = h.Offers || !s.next.IsFirst(), h.SaysMore || s.more && s.said
	h.SaysEnd, h.OmitsEnd = h.SaysEnd || s.attested && !s.more, h.OmitsEnd || pl.hasMore != nil && !s.said && s.tally.Met > 0
	pl.checks.Answered = pl.checks.Answered || !s.provisional || pl.Memory.Looks.Mixed
	h.Varies = h.Varies || !s.first && !s.same && !s.next.IsFirst()
	if run.scrolled > 0 && s.tally.Met > 0 {
		h.Scrolls = h.Scrolls || !s.alike && (s.repeated == 0 || len(run.shift.tail) > 0 && !shareAny(run.shift.tail, s.ids))
		h.Echoes = !h.Scrolls
	}
	// A token that has brought events, and then none, does not name a place: the server keeps that.
	h.Scrolls = h.Scrolls || run.scrolled > 0 && s.tally.Met == 0 && !run.resumed
	run.order.add(s.tally.Times)
	h.ByArrival = h.ByArrival || run.order.ascends() && run.order.falls > 0
	pl.rate.paged = pl.rate.paged || !s.first && s.tally.Met > 0
}

// An order is how the times of a run's events have followed each other.
type order struct {
	rises, falls int
	last, newest time.Time
}

func (o *order) add(page decode.Times) {
	if page.First.IsZero() {
		return
	}
	o.rises, o.falls = o.rises+page.Rises, o.falls+page.Falls
	switch {
	case o.last.IsZero():
	case page.First.After(o.last):
		o.rises++
	case page.First.Before(o.last):
		o.falls++
	}
	o.last = page.Last
	if page.Newest.After(o.newest) {
		o.newest = page.Newest
	}
}

// A few events out of order, as pinned ones are, do not change that of a list.
const disorder = 10

func (o order) ascends() bool  { return o.rises > 0 && o.falls*disorder <= o.rises }
func (o order) descends() bool { return o.falls > 0 && o.rises*disorder <= o.falls }

// reachedSeen reports whether a list with its newest events first has come down to those of an earlier poll. The
// rest of it is left to a poll once an hour.
func (pl *planner) reachedSeen(run *run, s summary) bool {
	times := s.tally.Times
	return run.Brief && s.repeated > 0 && times.Rises == 0 && !times.Last.IsZero() && times.Last.Before(pl.habits.Newest)
}

// learnOrder takes note of a run that has come to its end.
func (pl *planner) learnOrder(run *run) {
	if run.order.newest.After(pl.habits.Newest) && pl.live == nil {
		pl.habits.Newest = run.order.newest
	}
	if !run.Brief && run.order.rises+run.order.falls > 0 {
		pl.habits.Ascends, pl.habits.Descends = run.order.ascends(), run.order.descends()
	}
}

// reportOverrun reports a full page of new events after which there is no way on.
func (pl *planner) reportOverrun(s summary) {
	limit := pl.common.Limit
	first := pl.Memory.Index <= 1 && !pl.Config.Windowed // what is older than the first poll is not missed
	if pl.style.Next != nil || limit == 0 || s.tally.Met < limit || s.repeated > 0 || !pl.Reader.Identify || first {
		return
	}
	pl.Lost(fmt.Sprintf("possible gap: a poll has brought %d new events, as many as limit, and there is no pagination for any more; "+
		"set pagination, or until_param, or a higher limit", s.tally.Met))
}
