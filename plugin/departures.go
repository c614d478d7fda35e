package main

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"http_loader/internal/engine/delivery"
	"http_loader/internal/logging"
)

const (
	// firstWindow is how many bytes may be undelivered before any have been. Each delivery widens that, up to
	// maxHeld. So an output that refuses us from the start costs few requests.
	firstWindow = 1 << 20
	// lingerWindow replaces it where a filter keeps records for seconds, as the position trails by that long.
	lingerWindow = 256 << 20
	// maxChunks bounds the chunks of an input that writes little at a time. An emitter with filesystem
	// storage is paused at 128.
	maxChunks, maxEmittedChunks = 256, 64
	// An output may hang on to this many abandoned chunks, or to this many bytes of them, before writes wait.
	maxAbandoned, maxAbandonedBytes = 768, 96 << 20

	// flushAge is how long a chunk may wait for a long flush interval, as the position waits with it.
	flushAge = 30 * time.Second
	// stallAge is the age of a chunk from which its output is taken to be sitting on it.
	stallAge = flushAge + 10*time.Second
	// trickleTime is the time between two pages while an output retries. They show whether it takes others.
	trickleTime = 12 * time.Second
	// hangTime is how long nothing may leave before we go back for it. Fluent Bit 3.2 waits for ever
	// on a connection that never answers. It doubles each time, in case the output is only slow.
	hangTime = 2 * time.Minute
	// hangTimeRetrying is over the longest wait between Fluent Bit's own retries.
	hangTimeRetrying = 40 * time.Minute
	// After a retry, which may be another chunk's, a trial has twice as long to leave as the last write took,
	// within these bounds.
	shortestGrace, longestGrace = 20 * time.Millisecond, 3 * time.Second
	// reminder is how long a warning is not repeated.
	reminder = 10 * time.Minute
)

// departures follows an input's writes until they have left Fluent Bit.
type departures struct {
	// off is set under delivery: accepted. Nothing is then followed, and so nothing is ever outstanding.
	off    bool
	log    *slog.Logger
	route  *route
	chunks chunkTracker
	losses losses
	// trial and hurried are as in delivery.Handling.
	trial, hurried bool

	delivered uint64      // writes that have left, with all before them
	writes    []heldWrite // the accepted ones after those
	bytes     int         // their sum
	window    int         // the most that may be
	released  uint64      // writes of which no filter can be keeping a record
	expecting bool        // a write is on its way in
	frozen    bool        // records were lost, so nothing more counts as delivered

	movedAt  time.Time     // when a write last left, or was the first to wait
	transit  time.Duration // how long the last took to leave
	retry    retry
	patience time.Duration
	warnings logging.Throttle
	// eager is set once a drop may have been another input's. We then flush each write at once, so that
	// ours are rarely held in the moment of the next such drop.
	eager bool
}

type heldWrite struct {
	load
	// releaseAt is when the filters have let go of its records.
	releaseAt time.Time
}

// A retry is what outputs have put off, as far as it may be the oldest write.
type retry struct {
	newest      uint64 // the newest write when the last was counted
	first, last time.Time
	by          string // which outputs
	// overtaken says that a page which was written after the first has left.
	overtaken bool
	pageAt    time.Time // when the last page was let through
}

// idle reports whether no write is outstanding.
func (d *departures) idle() bool { return !d.off && len(d.writes) == 0 && !d.expecting }

// expect says whether a write is on its way in.
func (d *departures) expect(expecting bool) {
	if d.idle() {
		d.movedAt = time.Now()
	}
	d.expecting = expecting
}

func (d *departures) accept(write load) {
	if d.off {
		return
	}
	d.writes = append(d.writes, heldWrite{write, time.Now().Add(d.route.linger)})
	d.bytes, d.expecting, d.retry.pageAt = d.bytes+write.bytes, false, time.Now()
	if d.route.linger == 0 {
		d.released = d.accepted()
	}
}

func (d *departures) accepted() uint64 { return d.delivered + uint64(len(d.writes)) }

func (d *departures) retrying() bool { return d.delivered < d.retry.newest }

func (d *departures) reset() {
	d.chunks.abandon()
	d.delivered, d.writes, d.bytes, d.released = 0, nil, 0, 0
	d.expecting, d.frozen, d.retry = false, false, retry{}
}

// update takes in a snapshot. An error says that records were lost.
func (d *departures) update(s snapshot, thorough bool) error {
	if d.off {
		return nil
	}
	if err := d.follow(s); err != nil || !thorough {
		return err
	}
	report, err := d.losses.read(s, d.retrying())
	d.eager = d.eager || report.dropped != "" && !report.certain
	switch {
	case err != nil || d.frozen || d.idle():
		return err
	case report.dropped != "" && report.certain:
		return refusal("%s dropped them", report.dropped)
	case report.dropped != "":
		return refusal("%s dropped records that may be ours", report.dropped)
	}
	if err := d.depart(); err != nil {
		return err
	}
	if report.retried != "" && len(d.writes) > 0 {
		if d.retrying() && d.retry.overtaken {
			return d.giveUp("%s keeps putting them off while it takes others", report.retried)
		}
		d.noteRetry(report.retried)
	}
	return d.checkHang()
}

// follow notes which chunks hold which writes.
func (d *departures) follow(s snapshot) error {
	write, lingering := d.released+1, d.released < d.accepted()
	var left []heldChunk
	if s.escorted {
		left = d.chunks.update(s.chunksBefore, write, lingering)
		d.chunks.update(s.chunks, write, s.wrote)
		d.chunks.update(s.chunksRouted, write, false)
	} else {
		left = d.chunks.update(s.chunks, write, false)
	}
	for _, chunk := range left {
		d.retry.overtaken = d.retry.overtaken || d.retrying() && chunk.seenAt.Sub(d.retry.first) >= trickleTime/2
	}
	if lingering && s.crowded {
		return errors.New("the emitter of a multiline filter was too full to be sure that it took them; raise its emitter_mem_buf_limit")
	}
	for d.released < d.accepted() {
		w := &d.writes[d.released-d.delivered]
		if s.paused { // what a filter lets go of then waits where we cannot see it
			w.releaseAt = time.Now().Add(d.route.linger)
		}
		if time.Now().Before(w.releaseAt) {
			break
		}
		d.released++
	}
	return nil
}

// depart counts the writes that have left. No output has dropped any.
func (d *departures) depart() error {
	left := d.released
	if oldest, found := d.chunks.oldest(); found {
		left = min(left, oldest.firstWrite-1)
	}
	if left <= d.delivered {
		return nil
	}
	if err := checkDisks(d.route.Dirs); err != nil {
		return err
	}
	for _, w := range d.writes[:left-d.delivered] {
		d.bytes, d.window, d.transit = d.bytes-w.bytes, min(d.window+w.bytes, maxHeld), time.Since(w.releaseAt)
	}
	d.writes, d.delivered, d.movedAt = d.writes[left-d.delivered:], left, time.Now()
	d.retry.overtaken = false
	return nil
}

func (d *departures) noteRetry(by string) {
	if !d.retrying() {
		d.retry = retry{first: time.Now(), pageAt: time.Now()}
	}
	d.retry.newest, d.retry.last, d.retry.by = d.accepted(), time.Now(), by
}

// checkHang warns of records that do not leave, and in the end gives up on them.
func (d *departures) checkHang() error {
	if len(d.writes) == 0 {
		return nil
	}
	grace := min(max(2*d.transit, shortestGrace), longestGrace)
	if d.trial && d.retrying() && d.holdsAny() && time.Since(d.retry.first) >= grace {
		return d.giveUp("%s did not take them", d.retry.by)
	}
	still := time.Since(d.movedAt).Round(time.Second)
	if still >= time.Minute {
		d.warn(fmt.Sprintf("none of this input's records has left Fluent Bit for %s; fetching waits for its outputs", still))
	}
	if still < d.patience+d.route.linger || d.retrying() && time.Since(d.retry.last) < hangTimeRetrying {
		return nil
	}
	d.patience = min(2*d.patience, hangTimeRetrying)
	return d.giveUp("an output has sat on them for %s", still.String())
}

// giveUp counts as lost what outputs have not finished with.
func (d *departures) giveUp(format, detail string) error {
	d.chunks.abandon()
	return refusal(format, detail)
}

// refusal is a loss that may be due to the records themselves.
func refusal(format, detail string) error { return delivery.Refusal{Err: fmt.Errorf(format, detail)} }

func (d *departures) warn(message string) { d.warnings.Log(d.log, slog.LevelWarn, "", message) }

// unconfirmed returns the number of records that have been accepted, and not seen to leave.
func (d *departures) unconfirmed() (records int) {
	for _, w := range d.writes {
		records += w.records
	}
	return records
}

func (d *departures) holdsAny() bool {
	_, found := d.chunks.oldest()
	return found
}

func (d *departures) wantsFlush(due time.Time) bool {
	return !d.off && (d.eager || d.trial || d.hurried || !time.Now().Before(due))
}

// stalled reports whether an output is sitting on our records. Fetching more would only add to what
// the other outputs get twice.
func (d *departures) stalled() bool {
	if d.retrying() {
		return time.Since(d.retry.pageAt) < trickleTime
	}
	oldest, found := d.chunks.oldest()
	return found && time.Since(oldest.seenAt) >= stallAge
}

// full reports whether Fluent Bit holds as much as it may.
func (d *departures) full() bool {
	if chunks, bytes := d.chunks.total(abandoned); chunks >= maxAbandoned || bytes >= maxAbandonedBytes {
		if time.Since(d.movedAt) >= time.Minute {
			d.warn("an output never finished with many of this input's records; fetching waits until it does, or for a restart")
		}
		return true
	}
	window, mostChunks := d.window, maxChunks
	if d.route.linger > 0 {
		window = lingerWindow
	}
	if len(d.route.emitters) > 0 {
		mostChunks = maxEmittedChunks
	}
	chunks, bytes := d.chunks.total(outstanding)
	return d.bytes >= window || bytes >= maxHeld || chunks >= mostChunks
}
