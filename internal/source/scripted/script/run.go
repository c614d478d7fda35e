package script

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"

	"http_loader/template/budget"
)

const (
	// watchInterval is how often a call is looked at from outside, in case it reports no steps.
	watchInterval = 20 * time.Millisecond
	// patience is how long an interrupted call is waited for. Built-in functions, a regular expression
	// above all, do not notice an interrupt.
	patience = 200 * time.Millisecond
	// longestMatch ends a regular expression whose call has been given up.
	longestMatch = 30 * time.Second
)

func init() {
	// The library times its matches with one goroutine for the whole process, which a test's fake clock cannot have.
	if !testing.Testing() {
		regexp2.DefaultMatchTimeout = longestMatch
	}
}

var errStray = errors.New("an earlier call is still inside a built-in function, such as a regular expression, and cannot be stopped")

// run runs the script's top level and then work, in a new runtime and within the limits. Its errors
// name the file, the line where there is one, and what.
func run[T any](ctx context.Context, p *Program, what string, hooked Context, work func(*call) (T, error)) (none T, err error) {
	if p.stray != nil && !closed(p.stray) {
		return none, p.explain(what, errStray)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	meter := &budget.Meter{}
	meter.Start(ctx, &budget.TimeLimit{Base: p.Timeout, Name: "script_timeout"}, nil)
	meter.Supervise()
	c := newCall(ctx, p, hooked, meter)
	defer c.console.flush(ctx, p)

	var result T
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer contain(&failure)
		failure = c.start()
		if failure == nil {
			result, failure = work(c)
		}
		if failure == nil {
			failure = meter.Err()
		}
	}()
	if cause := watch(ctx, meter, done); cause != nil {
		c.vm.Interrupt(cause)
		select {
		case <-done:
		case <-time.After(patience):
			p.stray = done
			go func() {
				<-done
				meter.End()
			}()
			return none, p.explain(what, cause)
		}
	}
	meter.End()
	if failure != nil {
		return none, p.explain(what, failure)
	}
	return result, nil
}

// watch waits until a call is done, or returns why it must be stopped.
func watch(ctx context.Context, meter *budget.Meter, done <-chan struct{}) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if err := meter.Overrun(); err != nil {
				return err
			}
		}
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// explain is the one way out for errors, which may quote anything that the script has seen.
func (p *Program) explain(what string, err error) error {
	place := p.path
	if f, ok := errors.AsType[*fault](err); ok && f.line > 0 {
		place = fmt.Sprintf("%s:%d", p.path, f.line)
	}
	bound, exceeded := errors.AsType[*budget.Error](err)
	if exceeded && what != topLevel { // there the config names the key
		return fmt.Errorf("key script: %s: %s: %w", place, what, bound)
	}
	return fmt.Errorf("%s: %s: %s", place, what, p.shown(err.Error()))
}
