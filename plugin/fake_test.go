package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A fakeEngine is one input of Fluent Bit, named "in", with one output, "out". A chunk leaves only when
// the test says so.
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
	unrouted          bool
	// route is what a survey finds.
	route route

	ring   []load
	chunks []*fakeChunk

	bytes, ringWrites, retries, exhausted, evictions int
	lastID                                           uint64
	drops                                            map[string]int // by input; "" is none
}

type fakeChunk struct {
	chunk
	sent bool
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

func (e *fakeEngine) survey(string) (route, error) { return e.route, nil }

func (e *fakeEngine) useTag(string) {}

func (e *fakeEngine) call(data []byte, records int, options option) (snapshot, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.exiting {
		return snapshot{}, errExiting
	}
	s := snapshot{paused: e.isPaused, escorted: options&escort != 0, listed: options&withChunks != 0, metricsBefore: e.metrics(0)}
	if s.escorted {
		e.send()
		s.declined = len(data) > 0 && e.isPaused
		s.wrote = len(data) > 0 && !s.declined
	}
	s.appendFailed = len(data) > 0 && e.processorFails
	if len(data) > 0 && !s.declined && !e.processorDrops && !e.processorFails {
		e.ring = append(e.ring, load{len(data), records})
		e.ringWrites++
	}
	s.heldBefore, s.chunksBefore = e.held()
	e.drain()
	s.held, s.chunks = e.held()
	s.metrics = e.metrics(options)
	if options&whilePending != 0 {
		s.storageError = e.diskError
	}
	if options&(flush|escort) != 0 {
		e.send()
	}
	_, s.chunksRouted = e.held()
	return s, nil
}

func (e *fakeEngine) held() (bytes int, chunks []chunk) {
	for _, c := range e.chunks {
		bytes, chunks = bytes+c.size, append(chunks, c.chunk)
	}
	return bytes, chunks
}

func (e *fakeEngine) drain() {
	for ; len(e.ring) > 0 && !e.isPaused; e.ring = e.ring[1:] {
		if e.noRoom {
			continue
		}
		e.bytes += e.ring[0].bytes
		if e.diskError == 0 && !e.filterDrops {
			e.store(e.ring[0])
		}
	}
}

// store puts records into a chunk: that of an emitter, if there is one.
func (e *fakeEngine) store(l load) {
	if n := len(e.chunks); n == 0 || e.chunks[n-1].sent {
		e.lastID++
		e.chunks = append(e.chunks, &fakeChunk{chunk: chunk{id: e.lastID, emitted: len(e.route.emitters) > 0}})
	}
	open := e.chunks[len(e.chunks)-1]
	open.size, open.records = open.size+l.bytes, open.records+l.records
}

func (e *fakeEngine) send() {
	if e.unrouted {
		e.chunks = nil
	}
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
		add("output_retries_failed_total", `name="out"`, e.exhausted)
	}
	return metrics(text.String())
}
