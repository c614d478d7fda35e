package engine

import (
	"context"
	"errors"
	"time"

	"http_loader/internal/engine/async"
)

// drainTimeout is how long an epoch that is asked to end may wait for its records to be delivered.
const drainTimeout = 10 * time.Second

var (
	// errInterrupted ends an epoch that nothing is wrong with.
	errInterrupted = errors.New("interrupted")
	errClosed      = errors.New("the source has been closed")
)

// control is how other goroutines reach a running source.
type control struct {
	// wake tells the loop to look at paused and hurried.
	wake chan struct{}

	mu        async.Monitor
	paused    bool
	hurried   bool
	closed    bool
	busy      bool   // an epoch or an edit is using the state
	editors   int    // that wait or run; an epoch gives way to them
	interrupt func() // of the epoch that is running, or nil
}

func (c *control) change(f func()) {
	c.mu.Change(f)
	async.Notify(c.wake)
}

// commands returns what has been asked for. Each PollNow is reported once.
func (c *control) commands() (paused, hurried bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paused {
		return true, false
	}
	hurried, c.hurried = c.hurried, false
	return false, hurried
}

// enter takes the state for an epoch, or with no interrupt for an edit, until leave is called.
func (c *control) enter(ctx context.Context, interrupt func()) error {
	return c.mu.Await(ctx, nil, func() bool {
		if c.busy || interrupt != nil && c.editors > 0 {
			return false
		}
		c.busy, c.interrupt = true, interrupt
		return true
	})
}

func (c *control) leave() { c.mu.Change(func() { c.busy, c.interrupt = false, nil }) }

// exclusively ends the epoch that is running, and runs f before the next.
func (c *control) exclusively(ctx context.Context, f func() error) error {
	c.mu.Change(func() {
		c.editors++
		if c.interrupt != nil {
			c.interrupt()
		}
	})
	defer c.change(func() { c.editors-- })
	if err := c.enter(ctx, nil); err != nil {
		return err
	}
	defer c.leave()
	if c.closed {
		return errClosed
	}
	return f()
}

// close waits for an edit that is under way, and refuses later ones.
func (c *control) close() {
	_ = c.enter(context.Background(), nil) // it fails only when its context ends
	c.closed = true
	c.leave()
}

// Pause keeps the source from making further requests. What it has asked for is still delivered.
func (s *Source) Pause() {
	s.control.change(func() { s.control.paused = true })
	s.log.Info("paused")
}

// Resume undoes Pause, and the key enabled being off.
func (s *Source) Resume() {
	s.control.change(func() { s.control.paused = false })
	s.log.Info("resumed")
}

// PollNow cuts short the wait for the next poll, or a backoff. It does not cut short a wait that the
// server asked for, nor one that a pull_interval template computed.
func (s *Source) PollNow() {
	s.control.change(func() { s.control.hurried = true })
	async.Notify(s.retryNow)
}

// CheckDelivery has the source ask at once what is delivered. It is for a sink that may be about to end.
func (s *Source) CheckDelivery() { async.Notify(s.checkNow) }
