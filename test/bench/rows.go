//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"sync"
	"time"
)

// A row is one contender on one feed.
type row struct {
	name      string
	work      string // what the report calls it beside its goals
	feed      feedSpec
	contender contender
	against   string // the row that it is compared with
	goals     []goal
	// sleepy rows spend nearly all their time waiting, so they run side by side, after the others.
	sleepy bool
}

// A contender is a program that reads a feed.
type contender interface {
	// run starts the program with t.start, and returns once it has ended.
	run(t *trial) sample
}

// matching returns the rows whose names match, and those that they are compared with.
func matching(rows []row, only *regexp.Regexp) []row {
	wanted := map[string]bool{}
	against := map[string]string{}
	for _, r := range rows {
		against[r.name] = r.against
	}
	for name := range against {
		if only.MatchString(name) {
			for ; name != "" && !wanted[name]; name = against[name] {
				wanted[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !wanted[r.name] })
}

// runRows goes on after a failure, so that one row does not cost the figures of the rest. The rows
// take turns, so that a busy spell on the machine does not fall on one of them alone.
func runRows(ctx context.Context, rows []row, o options) (measured results, failures error) {
	stock := &library{}
	measured = results{}
	var mu sync.Mutex
	run := func(r row) {
		if ctx.Err() != nil {
			return
		}
		began := time.Now()
		s, err := measure(ctx, r, o, stock)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			measured[r.name] = append(measured[r.name], s)
			log.Printf("%s took %.1f s", r.name, time.Since(began).Seconds())
			return
		}
		log.Printf("%s: %v", r.name, err)
		if !errors.Is(err, errSkipped) {
			failures = errors.Join(failures, fmt.Errorf("%s failed", r.name))
		}
	}
	for range o.runs {
		for _, r := range rows {
			if !r.sleepy {
				run(r)
			}
		}
		var sleepers sync.WaitGroup
		for _, r := range rows {
			if r.sleepy {
				sleepers.Go(func() { run(r) })
			}
		}
		sleepers.Wait()
	}
	return measured, failures
}
