package engine

import (
	"context"
	"errors"
	"sync"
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
	// stateLock is held by whoever uses the state: an epoch, or an edit.
	stateLock chan struct{}
	// wake wakes the loop to look at the fields below.
	wake chan struct{}

	mu        sync.Mutex
	paused    bool
	hurried   bool
	closed    bool
	editors   int
	noEditors chan struct{} // closed when the last is done
	interrupt func()        // of the epoch that holds stateLock, or nil
}

func (c *control) init(paused bool) {
	c.stateLock, c.wake, c.paused = make(chan struct{}, 1), make(chan struct{}, 1), paused
}

func (c *control) change(f func()) {
	c.mu.Lock()
	f()
	c.mu.Unlock()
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

// sleep waits between epochs. A command ends the wait, and is left for the next epoch to find.
func (c *control) sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-c.wake:
	case <-ctx.Done():
	}
}

// enter takes stateLock for an epoch, once no edit is waiting for it.
func (c *control) enter(ctx context.Context, interrupt func()) error {
	for {
		if err := c.take(ctx); err != nil {
			return err
		}
		c.mu.Lock()
		editors, done := c.editors, c.noEditors
		if editors == 0 {
			c.interrupt = interrupt
		}
		c.mu.Unlock()
		if editors == 0 {
			return nil
		}
		<-c.stateLock
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func (c *control) take(ctx context.Context) error {
	select {
	case c.stateLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *control) leave() {
	c.mu.Lock()
	c.interrupt = nil
	c.mu.Unlock()
	<-c.stateLock
}

// exclusively runs f while no epoch does.
func (c *control) exclusively(ctx context.Context, f func() error) error {
	c.mu.Lock()
	c.editors++
	if c.editors == 1 {
		c.noEditors = make(chan struct{})
	}
	if c.interrupt != nil {
		c.interrupt()
	}
	c.mu.Unlock()
	defer c.change(func() {
		c.editors--
		if c.editors == 0 {
			close(c.noEditors)
		}
	})
	if err := c.take(ctx); err != nil {
		return err
	}
	defer func() { <-c.stateLock }()
	if c.closed {
		return errClosed
	}
	return f()
}

// close waits for an edit that is under way, and refuses later ones.
func (c *control) close() {
	c.stateLock <- struct{}{}
	c.closed = true
	<-c.stateLock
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
