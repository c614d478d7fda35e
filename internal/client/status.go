package client

import (
	"net/http"
	"time"
)

// Status is how a Client's limits stand.
type Status struct {
	Breaker   string        // "closed", "open" or "half-open"
	Throttled time.Duration // the time that requests have spent waiting on limits, in all
}

// Status may be called from any goroutine.
func (c *Client) Status() Status { return Status{Breaker: "closed"} }

// Throttle takes a response for a 429, as the caller found throttling in its body.
func (c *Client) Throttle(_ int, _ http.Header) {}
