package engine

import (
	"context"
	"errors"
	"sync"
	"time"
)

// windDown is how long a pass that is asked to end may wait for its records to be delivered.
const windDown = 10 * time.Second

var (
	// errInterrupted ends a pass that nothing is wrong with.
	errInterrupted = errors.New("interrupted")
	errClosed      = errors.New("the source has been closed")
)

// control is how other goroutines reach a running source.
type control struct {
	// turn is held by whoever uses the state: a pass, or an edit.
	turn chan struct{}
	// news wakes the loop to look at the fields below.
	news chan struct{}

	mu        sync.Mutex
	paused    bool
	hurried   bool
	closed    bool
	editors   int
	noEditors chan struct{} // closed when the last is done
	interrupt func()        // of the pass that has the turn, or nil
}

func (c *control) init(paused bool) {
	c.turn, c.news, c.paused = make(chan struct{}, 1), make(chan struct{}, 1), paused
}

func (c *control) change(f func()) {
	c.mu.Lock()
	f()
	c.mu.Unlock()
	nudge(c.news)
}

// orders returns what has been asked for. A hurry is handed out once.
func (c *control) orders() (paused, hurried bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paused {
		return true, false
	}
	hurried, c.hurried = c.hurried, false
	return false, hurried
}

// rest waits between passes. An order ends the wait, and is left for the next pass to find.
func (c *control) rest(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-c.news:
	case <-ctx.Done():
	}
}

// enter takes the turn for a pass, once no edit is waiting for it.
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
		<-c.turn
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func (c *control) take(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *control) leave() {
	c.mu.Lock()
	c.interrupt = nil
	c.mu.Unlock()
	<-c.turn
}

// between runs f while no pass does.
func (c *control) between(ctx context.Context, f func() error) error {
	c.mu.Lock()
	if c.editors++; c.editors == 1 {
		c.noEditors = make(chan struct{})
	}
	if c.interrupt != nil {
		c.interrupt()
	}
	c.mu.Unlock()
	defer c.change(func() {
		if c.editors--; c.editors == 0 {
			close(c.noEditors)
		}
	})
	if err := c.take(ctx); err != nil {
		return err
	}
	defer func() { <-c.turn }()
	if c.closed {
		return errClosed
	}
	return f()
}

// close waits for an edit that is under way, and refuses later ones.
func (c *control) close() {
	c.turn <- struct{}{}
	c.closed = true
	<-c.turn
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
	nudge(s.outboxWake)
}
