package main

import (
	"fmt"
	"log/slog"
	"time"
)

const (
	// maxChunks bounds the chunks of an input that writes little at a time.
	maxChunks = 256
	// writtenOffFactor widens both limits for chunks that outputs hang on to for good.
	writtenOffFactor = 3

	// flushAge is how long a chunk may wait for a long flush interval, as the position waits with it.
	flushAge = 30 * time.Second
	// stallAge is the age of a chunk from which its output is taken to be sitting on it.
	stallAge = flushAge + 10*time.Second
	// hangTime is how long nothing may leave before we go back for it. Fluent Bit 3.2 waits for ever
	// on a connection that never answers. It doubles each time, in case the output is only slow.
	hangTime = 2 * time.Minute
	// hangTimeRetrying is over the longest wait between Fluent Bit's own retries.
	hangTimeRetrying = 40 * time.Minute
	// lingerTime is how long going back waits for the chunks that are still held.
	lingerTime = 20 * time.Second
	// reminder is how long a warning is not repeated.
	reminder = 10 * time.Minute
)

// departures follows an input's writes until they have left Fluent Bit. On a nil departures, which
// follows nothing, the methods that a sink calls under both deliveries do nothing.
type departures struct {
	log     *slog.Logger
	custody custody
	losses  losses

	delivered uint64 // writes that have left, with all before them
	sizes     []int  // of the accepted writes after those
	bytes     int    // their sum
	expecting bool   // a write is on its way in
	frozen    bool   // records were lost, so nothing more counts as delivered

	movedAt   time.Time // when a write last left, or was the first to wait
	retriedAt time.Time // when an output last put off what may be the oldest write
	retrying  uint64    // the newest write at that time
	patience  time.Duration
	warnedAt  time.Time
	// firstHeld is the first write that went into a chunk since the route was last checked, or 0.
	firstHeld  uint64
	unroutedAt time.Time
	// eager is set once a drop may have been another input's. We then flush each write at once, so that
	// ours are rarely held in the moment of the next such drop.
	eager bool
}

func newDepartures(e engine, name string, log *slog.Logger) *departures {
	return &departures{log: log, losses: losses{engine: e, input: name}, patience: hangTime}
}

// idle reports whether no write is outstanding.
func (d *departures) idle() bool { return d != nil && len(d.sizes) == 0 && !d.expecting }

func (d *departures) expect() {
	if d.idle() {
		d.movedAt = time.Now()
	}
	if d != nil {
		d.expecting = true
	}
}

func (d *departures) accept(write uint64, size int, mayBeHeld bool) {
	if d == nil {
		return
	}
	if mayBeHeld {
		d.custody.revive(write)
	}
	d.sizes, d.bytes, d.expecting = append(d.sizes, size), d.bytes+size, false
}

func (d *departures) freeze() {
	if d != nil {
		d.frozen = true
	}
}

func (d *departures) reset() {
	if d != nil {
		d.custody.writeOff()
		d.firstHeld = 0
		d.delivered, d.sizes, d.bytes, d.expecting, d.frozen, d.retrying = 0, nil, 0, false, false, 0
	}
}

// see takes in a sight. An error says that records were lost.
func (d *departures) see(s sight, accepted uint64, thorough bool) error {
	if d == nil {
		return nil
	}
	d.custody.see(s, accepted+1)
	if s.held > s.heldBefore && d.firstHeld == 0 {
		d.firstHeld = accepted + 1
	}
	if !thorough {
		return nil
	}
	report, err := d.losses.read(s)
	d.eager = d.eager || report.dropped != "" && !report.certain
	switch {
	case err != nil || d.frozen || d.idle():
		return err
	case report.dropped != "" && report.certain:
		return fmt.Errorf("%s dropped them", report.dropped)
	case report.dropped != "":
		return fmt.Errorf("%s dropped records that may be ours", report.dropped)
	case report.retried:
		d.retriedAt, d.retrying = time.Now(), accepted
	}
	left := accepted
	if oldest, found := d.custody.oldest(); found {
		left = min(left, oldest.firstWrite-1)
	}
	for ; d.delivered < left; d.delivered++ {
		d.bytes, d.sizes, d.movedAt = d.bytes-d.sizes[0], d.sizes[1:], time.Now()
	}
	d.checkRoute(s)
	return d.checkHang()
}

// checkRoute reports records that were in a chunk, and have left with no output to take them. Going back
// would be no cure. With one input and one output, Fluent Bit lists a route whatever the tag.
func (d *departures) checkRoute(s sight) {
	if d.firstHeld == 0 || d.delivered < d.firstHeld {
		return
	}
	taken, counted := s.metrics.sum(outputRecords)
	if d.firstHeld = 0; (s.unrouted || counted && taken == 0) && time.Since(d.unroutedAt) >= reminder {
		d.unroutedAt = time.Now()
		d.log.Error("no output matches this input's tag, so Fluent Bit discards its records and the position moves on; " +
			"mend match, then set the position back")
	}
}

// checkHang warns of records that do not leave, and in the end gives up on them.
func (d *departures) checkHang() error {
	if len(d.sizes) == 0 {
		return nil
	}
	still := time.Since(d.movedAt).Round(time.Second)
	if still >= time.Minute {
		d.warn(fmt.Sprintf("none of this input's records has left Fluent Bit for %s; fetching waits for its outputs", still))
	}
	if still < d.patience || d.delivered < d.retrying && time.Since(d.retriedAt) < hangTimeRetrying {
		return nil
	}
	d.patience = min(2*d.patience, hangTimeRetrying)
	d.custody.writeOff()
	return fmt.Errorf("an output has sat on them for %s", still)
}

func (d *departures) warn(message string) {
	if time.Since(d.warnedAt) >= reminder {
		d.warnedAt = time.Now()
		d.log.Warn(message)
	}
}

func (d *departures) holdsAny() bool { return d != nil && d.custody.count() > 0 }

// oldestAge returns the age of the oldest chunk that counts, or 0.
func (d *departures) oldestAge() time.Duration {
	if oldest, found := d.custody.oldest(); found {
		return time.Since(oldest.seenAt)
	}
	return 0
}

func (d *departures) wantsFlush(due time.Time) bool {
	return d != nil && (d.eager || !time.Now().Before(due))
}

// stalled reports whether an output is sitting on our records. Fetching more would only add to what
// the other outputs get twice.
func (d *departures) stalled() bool {
	return d != nil && (d.delivered < d.retrying || d.oldestAge() >= stallAge)
}

// full reports whether Fluent Bit holds as much as it may, given the bytes that it has in memory.
func (d *departures) full(held int) bool {
	clogged := held >= writtenOffFactor*maxHeld || len(d.custody.chunks) >= writtenOffFactor*maxChunks
	if clogged && d.idle() {
		d.warn("an output never finished with many of this input's records; fetching waits until it does, or for a restart")
	}
	return clogged || d.bytes >= maxHeld || d.custody.count() >= maxChunks
}
