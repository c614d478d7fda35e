package script

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"time"
)

const (
	// mostGrowth is how far the heap may grow during one call. The heap is that of all inputs, so this
	// only stops a runaway.
	mostGrowth = 512 << 20
	heapCheck  = 20 * time.Millisecond
	// patience is how long an interrupted call is waited for. Built-in functions, a regular expression
	// above all, do not notice an interrupt.
	patience = 200 * time.Millisecond
)

var (
	errMemory = fmt.Errorf("it was stopped, as it took more than %d MiB of memory", mostGrowth>>20)
	errStray  = errors.New("an earlier call is still inside a built-in function, such as a regular expression, and cannot be stopped")
)

// run runs the script's top level and then work, in a new runtime and within the limits. Its errors
// name the file, the line where there is one, and what.
func run[T any](ctx context.Context, p *Program, what string, hooked Context, work func(*call) (T, error)) (none T, err error) {
	if p.stray != nil && !closed(p.stray) {
		return none, p.explain(what, errStray)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("it was stopped after %s, which is script_timeout", p.Timeout))
	defer cancel()
	c := newCall(ctx, p, hooked)
	defer c.console.flush(ctx, p)

	var result T
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer contain(&failure)
		if failure = c.start(); failure == nil {
			result, failure = work(c)
		}
	}()
	if cause := watch(ctx, done); cause != nil {
		c.vm.Interrupt(cause)
		select {
		case <-done:
		case <-time.After(patience):
			p.stray = done
			return none, p.explain(what, cause)
		}
	}
	if failure != nil {
		return none, p.explain(what, failure)
	}
	return result, nil
}

// watch waits until a call is done, or returns why it must be stopped.
func watch(ctx context.Context, done <-chan struct{}) error {
	ticker := time.NewTicker(heapCheck)
	defer ticker.Stop()
	for before := heapSize(); ; {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if heapSize() > before+mostGrowth {
				return errMemory
			}
		}
	}
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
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
	return fmt.Errorf("%s: %s: %s", place, what, p.shown(err.Error()))
}
