package paging

import (
	"context"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/storage"
)

const (
	// idLife is how long an id is kept after it was last seen, by a source without time windows.
	idLife = 24 * time.Hour
	// longestTick is how much of a pause counts towards that.
	longestTick = time.Hour
)

// An idClock is the time by which ids age. It stands nearly still while a source is not polling, so
// that a long stop does not make it forget what the API will show it again.
type idClock struct {
	At     uint32    `json:"at"`
	ReadAt time.Time `json:"read_at"`
}

func (c *idClock) tick() {
	now := time.Now().Truncate(time.Second)
	if c.At == 0 {
		c.At = seconds(now)
	} else {
		c.At += uint32(max(0, min(now.Sub(c.ReadAt), longestTick)) / time.Second)
	}
	c.ReadAt = now
}

func seconds(t time.Time) uint32 { return uint32(max(1, t.Unix())) }

// A sighting says how the ids of one response are dated.
type sighting struct {
	at uint32
	// stale is the date before which an id that is seen again is saved again. Without that slack,
	// every poll would rewrite every id that it re-reads.
	stale uint32
}

func sightingAt(at uint32, slack time.Duration) sighting {
	return sighting{at: at, stale: at - min(at, uint32(slack/time.Second))}
}

// dedupe drops from a step the events that were delivered before, for a source without time windows.
func (c *core) dedupe(ctx context.Context, step *Step) (err error) {
	if !c.reader.Identify {
		return nil
	}
	c.memory.Clock.tick()
	var dating sighting
	dating, step.ForgetBefore = c.memory.Clock.dating()
	step.Seen, err = c.sift(ctx, step.Records, dating)
	return err
}

// dating says how ids are dated now, and which are no longer needed.
func (c *idClock) dating() (s sighting, forgetBefore uint32) {
	const slack = idLife / 4
	return sightingAt(c.At, slack), sightingAt(c.At, idLife+slack).stale
}

// dating says how the ids that a lane brings are dated, and which are no longer needed. A window's are
// dated by its end, which none of its events is after, and are needed while a span may reach back there.
func (d *declared) dating(l *lane) (s sighting, forgetBefore uint32) {
	if !d.calendar.On {
		return d.memory.Clock.dating()
	}
	const skew = 10 * time.Minute // how far the server's clock may be ahead
	slack := max(d.calendar.reach()/2, skew)
	at, needed := time.Now(), d.timeline.Planned.Add(-d.calendar.reach())
	if d.calendar.Closed {
		at = l.End
	}
	for _, s := range d.unread() {
		needed = earlier(needed, s.Start)
	}
	return sightingAt(seconds(at), slack), seconds(needed.Add(-slack - skew))
}

// sift drops the records that were delivered before, and returns the ids to save. Those of one response
// are not held against each other.
func (c *core) sift(ctx context.Context, batch *decode.Batch, s sighting) ([]storage.Sighting, error) {
	ids := batch.IDs()
	if len(ids) == 0 {
		return nil, nil
	}
	dates, err := c.lookUp(ctx, ids)
	if err != nil {
		return nil, err
	}
	seen := make([]storage.Sighting, 0, len(ids))
	for i, at := range dates {
		if at != 0 {
			batch.Drop(i)
		}
		if at == 0 || at < s.stale {
			seen = append(seen, storage.Sighting{ID: ids[i], At: s.at})
		}
	}
	return seen, nil
}

func (c *core) lookUp(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	dates, err := c.Seen(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("cannot look up the ids that were seen: %w", err)
	}
	return dates, nil
}

// review warns of events that lack what the config says they have. The keys start with prefix.
func (c *core) review(t decode.Tally, prefix string) {
	if t.NoTime > 0 {
		what := "gives nothing for them"
		if t.BadTime != "" {
			what = fmt.Sprintf("gives %.60q for one, which is not a time that can be read without time_format", c.Source.Secrets.Mask(t.BadTime))
		}
		c.warn(prefix+"time", fmt.Sprintf("%d events have the time at which they were fetched: %stime_path %s",
			t.NoTime, prefix, what))
	}
	if t.NoID > 0 {
		c.warn(prefix+"id", fmt.Sprintf("%d events have no id at %sid_path, so they are told apart by their content",
			t.NoID, prefix))
	}
	if t.NotUTF8 {
		c.warn(prefix+"charset", "some bytes of the events are not UTF-8, and became U+FFFD; if they are in another charset, set charset")
	}
	if t.SharedID > 1 && 2*t.SharedID >= t.Met {
		c.warn(prefix+"shared", fmt.Sprintf("%d of the %d events of a response share an id; if %sid_path is not unique, "+
			"events in later responses are dropped as duplicates", t.SharedID, t.Met, prefix))
	}
}
