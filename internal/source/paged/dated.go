package paged

import (
	"context"
	"encoding/json"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/source"
)

var _ source.Dated = (*Kind)(nil)

// HasTimes implements source.Dated. A batch of items has no one time for its children.
func (k *Kind) HasTimes(c *source.Config) bool {
	return k.childEvents.TimePath != nil || c.Events.TimePath != nil && k.batch <= 1
}

// ChildTimes implements source.Dated. They are its item's time, else the window in which that was listed.
func (k *Kind) ChildTimes(ctx context.Context, c *source.Config, letter []byte) (first, last time.Time) {
	var stored storedItem
	if json.Unmarshal([]byte(c.Secrets.Unseal(string(letter))), &stored) != nil || stored.Item == nil {
		return first, last
	}
	value, _ := source.First(ctx, c.Events.TimePath, decode.Parse(stored.Item)) // no value is no time
	if t, err := c.Bodies.TimeFormat.Parse(value); err == nil && decode.Fits(t) {
		return t, t
	}
	if w := stored.Window; w != nil {
		return w.Start, w.End.Add(-time.Nanosecond)
	}
	return first, last
}
