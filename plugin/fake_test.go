package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A fakeEngine is one input of Fluent Bit, named "in", with one output, "out". A chunk leaves only when
// the test says so. Like malloc, it gives a new chunk the lowest free address.
type fakeEngine struct {
	mu sync.Mutex
	// modern has the counters of the ring buffer and of routes.
	modern bool

	isPaused, exiting bool
	processorDrops    bool
	processorFails    bool
	filterDrops       bool
	noRoom            bool
	diskError         syscall.Errno
	// afterAppend runs between the two threads' parts of the next write.
	afterAppend func()

	ring   []int
	chunks []*fakeChunk

	bytes, ringWrites, retries, evictions int
	drops                                 map[string]int // by input; "" is none
}

type fakeChunk struct {
	address uintptr
	size    int
	sent    bool
}

// do changes the engine between two calls.
func (e *fakeEngine) do(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

func (e *fakeEngine) paused() (paused bool) {
	e.do(func() { paused = e.isPaused })
	return paused
}

func (e *fakeEngine) countsByRoute() bool { return e.modern }

func (e *fakeEngine) call(data []byte, _ int, options option) (sight, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.exiting {
		return sight{}, errExiting
	}
	s := sight{paused: e.isPaused, appendFailed: len(data) > 0 && e.processorFails}
	if len(data) > 0 && !e.processorDrops && !e.processorFails {
		e.ring = append(e.ring, len(data))
		e.ringWrites++
		if e.afterAppend != nil {
			e.afterAppend()
			e.afterAppend = nil
		}
	}
	s.heldBefore, s.chunksBefore = e.held()
	if options&withBefore != 0 {
		s.metricsBefore = e.metrics(0)
	}
	e.drain()
	s.held, s.chunks = e.held()
	s.metrics = e.metrics(options)
	if options&whilePending != 0 {
		s.storageError = e.diskError
	}
	if options&flush != 0 {
		e.send()
	}
	return s, nil
}

func (e *fakeEngine) held() (bytes int, addresses []uintptr) {
	for _, c := range e.chunks {
		bytes, addresses = bytes+c.size, append(addresses, c.address)
	}
	return bytes, addresses
}

func (e *fakeEngine) drain() {
	for ; len(e.ring) > 0 && !e.isPaused; e.ring = e.ring[1:] {
		if e.noRoom {
			continue
		}
		e.bytes += e.ring[0]
		if e.diskError == 0 && !e.filterDrops {
			e.openChunk().size += e.ring[0]
		}
	}
}

func (e *fakeEngine) openChunk() *fakeChunk {
	if n := len(e.chunks); n > 0 && !e.chunks[n-1].sent {
		return e.chunks[n-1]
	}
	c := &fakeChunk{address: 1}
	for _, taken := e.held(); slices.Contains(taken, c.address); {
		c.address++
	}
	e.chunks = append(e.chunks, c)
	return c
}

func (e *fakeEngine) send() {
	for _, c := range e.chunks {
		c.sent = true
	}
}

func (e *fakeEngine) deliver(i int) { e.chunks = slices.Delete(e.chunks, i, i+1) }

func (e *fakeEngine) dropOldest() {
	e.deliver(0)
	e.drops["in"]++
}

func (e *fakeEngine) metrics(options option) metrics {
	var text strings.Builder
	add := func(name, labels string, value int) {
		fmt.Fprintf(&text, "2000-01-01T00:00:00.000000000Z fluentbit_%s{%s} = %d\n", name, labels, value)
	}
	add("input_bytes_total", `name="in"`, e.bytes)
	add("input_memrb_dropped_chunks", `name="in"`, e.evictions)
	if e.modern {
		add("input_ring_buffer_writes_total", `name="in"`, e.ringWrites)
	}
	total := 0
	for input, count := range e.drops {
		if total += count; input != "" && options&withRoutes != 0 {
			add("routing_logs_drop_records_total", fmt.Sprintf(`input=%q,output="out"`, input), count)
		}
	}
	if options&withRoutes != 0 {
		add("routing_logs_drop_records_total", `input="in",output="unmatched"`, e.bytes)
	}
	if options&(withOutputs|withRoutes) != 0 {
		add("output_dropped_records_total", `name="out"`, total)
		add("output_retries_total", `name="out"`, e.retries)
	}
	return metrics(text.String())
}
