package paged

import "http_loader/internal/source"

var _ source.Dated = (*Kind)(nil)

// HasTimes implements source.Dated. A batch of items has no one time for its children.
func (k *Kind) HasTimes(c *source.Config) bool {
	return k.childEvents.TimePath != nil || c.Events.TimePath != nil && k.batch <= 1
}
