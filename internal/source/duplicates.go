package source

import (
	"context"
	"fmt"
	"slices"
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

// An IDClock is the time by which ids age. It stands nearly still while a source is not polling, so
// that a long stop does not make it forget what the API will show it again.
type IDClock struct {
	At     uint32    `json:"at"`
	ReadAt time.Time `json:"read_at"`
}

// Tick moves the clock on to now.
func (c *IDClock) Tick() {
	now := time.Now().Truncate(time.Second)
	if c.At == 0 {
		c.At = seconds(now)
	} else {
		c.At += uint32(max(0, min(now.Sub(c.ReadAt), longestTick)) / time.Second)
	}
	c.ReadAt = now
}

// Dating says how ids are dated now.
func (c *IDClock) Dating() Dating {
	now := time.Unix(int64(c.At), 0)
	return NewDating(now, now.Add(-idLife), idLife/4)
}

func seconds(t time.Time) uint32 { return uint32(max(1, t.Unix())) }

// A Dating says how the ids of one response are dated, and which ids are no longer needed.
type Dating struct {
	At, ForgetBefore uint32
	// stale is the date before which an id that is seen again is saved again. Without that slack,
	// every poll would rewrite every id that it re-reads.
	stale uint32
}

// NewDating returns the Dating for ids of a time, when those from needed on must be kept.
func NewDating(at, needed time.Time, slack time.Duration) Dating {
	return Dating{At: seconds(at), stale: seconds(at.Add(-slack)), ForgetBefore: seconds(needed.Add(-slack))}
}

// keep has an id saved with a step, unless it was last seen at a date that is recent enough.
func (d *Dating) keep(step *Step, id storage.ID, digest, seenAt uint32) {
	if seenAt < d.stale {
		step.Seen = append(step.Seen, storage.Sighting{ID: id, At: stamp(d.At, digest)})
	}
}

// DropRepeats drops from a step the events that were delivered before, and gives it the ids to save. With no
// dating, they go by the source's IDClock. The step is a run of its own.
func (c *Core) DropRepeats(ctx context.Context, step *Step, dating *Dating) error {
	return c.DropRepeatsIn(ctx, &Versions{}, step, dating)
}

// DropRepeatsIn is DropRepeats for a page of a run.
func (c *Core) DropRepeatsIn(ctx context.Context, run *Versions, step *Step, dating *Dating) error {
	if dating == nil && !c.Reader.Identify {
		return nil
	}
	if dating == nil {
		c.Memory.Clock.Tick()
		dating = new(c.Memory.Clock.Dating())
	}
	step.ForgetBefore = dating.ForgetBefore
	ids, digests := step.Records.IDs(), step.Records.Digests()
	if len(ids) == 0 {
		return nil
	}
	dates, err := c.LookUp(ctx, ids)
	if err != nil {
		return err
	}
	step.Seen = slices.Grow(step.Seen, len(ids))
	if c.Config.OnChange == DeliverChanges {
		return c.dropUnchanged(ctx, step, dates, dating)
	}
	if slices.Max(dates) != 0 || step.Records.Tally().SharedID > 0 || c.Memory.SharedIDs {
		return c.siftVariants(ctx, step, c.sift(step, dates, dating, run), dating)
	}
	for i, id := range ids {
		dating.keep(step, id, digests[i], 0)
	}
	run.addPage(ids, digests)
	return nil
}

// LookUp returns when each id was last seen, or 0.
func (c *Core) LookUp(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	dates, err := c.Seen(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("cannot look up the ids that were seen: %w", err)
	}
	return dates, nil
}

// Review warns of events that lack what the config says they have. The keys start with prefix.
func (c *Core) Review(t decode.Tally, prefix string) {
	if t.NoTime > 0 {
		what := "gives nothing for them"
		if t.BadTime != "" {
			what = fmt.Sprintf("gives %.60q for one, which is not a time that can be read without time_format or time_zone", c.Excerpt(t.BadTime))
		}
		c.Warn(prefix+"time", fmt.Sprintf("%d events have the time at which they were fetched: %stime_path %s",
			t.NoTime, prefix, what))
	}
	if t.NoID > 0 {
		c.Warn(prefix+"id", fmt.Sprintf("%d events have no id at %sid_path, so they are told apart by their content",
			t.NoID, prefix))
	}
	if t.AsText > 0 {
		c.Warn(prefix+"malformed", fmt.Sprintf(`%d events are malformed, and are delivered as {"log": text}`, t.AsText))
	}
	if t.NotUTF8 {
		c.Warn(prefix+"charset", "some bytes of the events are not UTF-8, and became U+FFFD; if they are in another charset, set charset")
	}
	if t.SharedID > 1 && 2*t.SharedID >= t.Met && c.Config.OnChange != DeliverChanges {
		c.Warn(prefix+"shared", fmt.Sprintf("%d of the %d events of a response share an id, so %sid_path is not unique; "+
			"they are told apart by their content", t.SharedID, t.Met, prefix))
	}
}
