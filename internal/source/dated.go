package source

import (
	"context"
	"time"

	"http_loader/internal/coverage"
)

// A Dated is a Kind that can keep a record of its hours.
type Dated interface {
	// HasTimes reports whether the source's events have times of their own, or of their items.
	HasTimes(c *Config) bool
	// ChildTimes returns the first and the last time that the events of a child's dead letter may have, or zero times.
	ChildTimes(ctx context.Context, c *Config, letter []byte) (first, last time.Time)
}

// CheckCoverage returns a *coverage.UnavailableError unless the source keeps a record of its hours.
func (c *Config) CheckCoverage() error {
	dated, ok := c.Kind.(Dated)
	switch {
	case c.Local:
		return &coverage.UnavailableError{Missing: "it follows files, and only an API can be asked for an hour again"}
	case !ok:
		return &coverage.UnavailableError{Missing: "its templates or its script decide what is asked; it needs time_path, with pagination or since_param"}
	case !dated.HasTimes(c):
		return &coverage.UnavailableError{Missing: "its events have no times; set time_path"}
	}
	return nil
}
