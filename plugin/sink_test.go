package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/engine/delivery"
)

// A rig is a sink on a fake engine.
type rig struct {
	*fakeEngine
	t        *testing.T
	delivery config.Delivery
	sink     delivery.Sink
	pipeline delivery.Pipeline
}

// open makes a sink for a route to the one output.
func (r *rig) open(to route) {
	r.route, r.route.outputs, r.route.processed = to, []string{"out"}, true
	sink := newEngineSink(r.fakeEngine, "in", r.delivery, slog.New(slog.DiscardHandler))
	r.sink, r.pipeline = sink, sink
	_, err := sink.Limits(r.t.Context())
	r.must(err)
}

// warmUp has so much delivered that no limit of a start holds any longer.
func (r *rig) warmUp() {
	for range maxHeld / chunkBytes {
		r.must(r.sink.Write(r.t.Context(), make([]byte, chunkBytes), 1))
		r.deliver(0)
	}
	_, err := r.sink.Delivered(r.t.Context())
	r.must(errors.Join(err, r.sink.Reset(r.t.Context())))
}

// onBoth runs a test on a fake clock, with the counters of 3.2 and with those of 5.
func onBoth(t *testing.T, delivery config.Delivery, test func(*rig)) {
	for name, modern := range map[string]bool{"3.2": false, "5": true} {
		t.Run(string(delivery)+"/"+name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := &fakeEngine{modern: modern, drops: map[string]int{}}
				r := &rig{fakeEngine: e, t: t, delivery: delivery}
				r.open(route{})
				test(r)
			})
		})
	}
}

func (r *rig) tryWrite() error { return r.sink.Write(r.t.Context(), make([]byte, 100), 1) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// writeChunks makes writes that each get a chunk.
func (r *rig) writeChunks(n int) {
	r.t.Helper()
	for range n {
		r.must(r.tryWrite())
		r.do(r.send)
	}
}

func (r *rig) wantDelivered(want uint64) {
	r.t.Helper()
	if got, err := r.sink.Delivered(r.t.Context()); got != want || err != nil {
		r.t.Fatalf("Delivered = %d, %v; want %d", got, err, want)
	}
}

func (r *rig) wantLost(delivered uint64, why string) {
	r.t.Helper()
	got, err := r.sink.Delivered(r.t.Context())
	if got != delivered || !errors.Is(err, delivery.ErrLost) || !strings.Contains(err.Error(), why) {
		r.t.Fatalf("Delivered = %d, %v; want %d and a loss with %q", got, err, delivered, why)
	}
}

// waitsFor checks that a call blocks until the engine has changed.
func (r *rig) waitsFor(call func(context.Context) error, change func()) {
	r.t.Helper()
	done := make(chan error, 1)
	go func() { done <- call(r.t.Context()) }()
	time.Sleep(3 * time.Second)
	if len(done) > 0 {
		r.t.Fatalf("the call did not wait: %v", <-done)
	}
	r.do(change)
	r.must(<-done)
}

func TestAcceptedCountsAWriteOnceItIsOutOfTheRing(t *testing.T) {
	onBoth(t, config.Accepted, func(r *rig) {
		r.writeChunks(1)
		r.isPaused = true
		r.waitsFor(func(context.Context) error { return r.tryWrite() }, func() { r.isPaused = false })
		r.wantDelivered(2)
	})
}

func TestAWriteLeftInTheRingAtExitDoesNotCount(t *testing.T) {
	onBoth(t, config.Accepted, func(r *rig) {
		r.warmUp()
		r.isPaused = true
		time.AfterFunc(time.Minute, func() { r.do(func() { r.exiting = true }) })
		if err := r.tryWrite(); !errors.Is(err, errExiting) {
			r.t.Fatalf("Write = %v", err)
		}
		r.wantDelivered(0)
	})
}

func TestDeliveredWaitsForTheOldestChunk(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.warmUp()
		r.must(r.tryWrite())
		r.writeChunks(3) // the first of them shares a chunk with the write above
		r.deliver(1)
		r.wantDelivered(0)
		r.deliver(0)
		r.wantDelivered(3)
		r.deliver(0)
		r.wantDelivered(4)
	})
}

func TestADropFreezesTheCountUntilReset(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(3)
		r.deliver(0)
		r.wantDelivered(1)
		r.dropOldest()
		r.wantLost(1, "output out dropped")
		if err := r.tryWrite(); !errors.Is(err, delivery.ErrLost) {
			r.t.Fatalf("Write = %v", err)
		}
		r.waitsFor(r.sink.Reset, func() { r.dropOldest() })
		r.writeChunks(1)
		r.deliver(0)
		r.wantDelivered(1)
	})
}

func TestADropBetweenTwoWritesIsNotMissed(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(1)
		r.dropOldest()
		_ = r.tryWrite() // it need not look at the outputs
		r.deliver(0)
		r.wantLost(0, "dropped")
	})
}

func TestWhoseDropItWas(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.drops["other"]++ // while we hold nothing
		r.writeChunks(1)
		r.wantDelivered(0)
		if r.drops["other"]++; r.modern {
			r.wantDelivered(0)
			r.drops[""]++
		}
		r.wantLost(0, "may be ours")
		r.deliver(0)
		r.must(r.sink.Reset(r.t.Context()))
		if r.must(r.tryWrite()); !r.chunks[0].sent {
			r.t.Error("the write after the doubt was not flushed at once")
		}
	})
}

func TestAnEvictionFromTheMemoryRingIsALoss(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(1)
		r.deliver(0)
		r.evictions++
		r.wantLost(0, "memory ring buffer")
	})
}

func TestRecordsDroppedOnPurposeCount(t *testing.T) {
	for _, delivery := range []config.Delivery{config.Accepted, config.Delivered} {
		onBoth(t, delivery, func(r *rig) {
			r.filterDrops = true
			r.writeChunks(1)
			r.processorDrops = true
			r.writeChunks(1)
			r.wantDelivered(2)
		})
	}
}

func TestAWriteThatTheEngineFailsOnIsALoss(t *testing.T) {
	faults := map[string]func(*rig){
		"no space left": func(r *rig) { r.diskError = syscall.ENOSPC },
		"a processor":   func(r *rig) { r.processorFails = true },
		"no room":       func(r *rig) { r.noRoom, r.modern = true, true },
	}
	for why, fault := range faults {
		onBoth(t, config.Accepted, func(r *rig) {
			r.writeChunks(1)
			fault(r)
			if err := r.tryWrite(); !errors.Is(err, delivery.ErrLost) {
				r.t.Fatalf("%s: Write = %v", why, err)
			}
			r.wantLost(1, why)
		})
	}
}

func TestFetchingWaits(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.isPaused = true
		r.waitsFor(r.sink.Ready, func() { r.isPaused = false })

		r.writeChunks(1)
		r.retries++
		r.wantDelivered(0)
		r.waitsFor(r.sink.Ready, func() { r.deliver(0) })

		r.writeChunks(1)
		time.Sleep(stallAge)
		r.waitsFor(r.sink.Ready, func() { r.deliver(0) })

		r.writeChunks(maxChunks)
		r.waitsFor(r.sink.Ready, func() { r.deliver(0) })
	})
}

func TestMemoryIsBounded(t *testing.T) {
	for _, delivery := range []config.Delivery{config.Accepted, config.Delivered} {
		onBoth(t, delivery, func(r *rig) {
			r.warmUp()
			write := func(ctx context.Context) error { return r.sink.Write(ctx, make([]byte, 1<<20), 1) }
			for range maxHeld >> 20 {
				r.must(write(r.t.Context()))
			}
			r.waitsFor(write, func() { r.deliver(0) })
		})
	}
}

func TestALongFlushIntervalDoesNotHoldThePosition(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.warmUp()
		r.must(r.tryWrite())
		time.Sleep(flushAge)
		if r.wantDelivered(0); !r.chunks[0].sent {
			r.t.Error("the chunk was not flushed")
		}
		if r.must(r.tryWrite()); r.chunks[1].sent {
			r.t.Error("the next write was flushed too, and would take a connection of its own")
		}
	})
}

func TestAWriteThatLeavesJustBeforeTheExitCounts(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(1)
		r.isPaused = true
		time.AfterFunc(970*time.Millisecond, func() { r.do(func() { r.deliver(0) }) })
		time.AfterFunc(time.Second, func() { r.do(func() { r.exiting = true }) })
		r.wantDelivered(1)
	})
}

// hang leaves the engine with chunks that were written off.
func (r *rig) hang(chunks int) {
	r.t.Helper()
	r.writeChunks(chunks)
	time.Sleep(hangTime - time.Second)
	r.wantDelivered(0)
	time.Sleep(time.Second)
	r.wantLost(0, "sat on them")
	r.must(r.sink.Reset(r.t.Context()))
}

func TestAHungChunkHoldsUpNothing(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.hang(1)
		r.writeChunks(1)
		r.wantDelivered(0)
		r.deliver(1)
		r.wantDelivered(1)
		r.filterDrops = true
		r.writeChunks(1)
		r.wantDelivered(2)
	})
}

func TestAFullSetOfHungChunksLeavesRoomForMore(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.hang(maxChunks)
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
		defer cancel()
		r.must(r.sink.Ready(ctx))
	})
}

func TestAWriteThatGoesIntoAnAbandonedChunkCounts(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.hang(1)
		r.chunks[0].sent = false
		r.writeChunks(1)
		r.wantDelivered(0)
		r.dropOldest()
		r.wantLost(0, "dropped")
	})
}

func TestAChunkThatIsBeingRetriedIsNotTakenForHung(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(1)
		for range 3 {
			r.retries++
			r.wantDelivered(0)
			time.Sleep(hangTimeRetrying - time.Minute)
			r.wantDelivered(0)
		}
		r.deliver(0)
		r.wantDelivered(1)
	})
}

func TestTheStockSinkWaitsOutItsDelayUnpaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &fakeEngine{}
		stock := newStockSink(e.paused, config.Delivered)
		r := &rig{fakeEngine: e, t: t, sink: stock}
		r.must(stock.Write(t.Context(), make([]byte, stockBuffer), 1))
		time.Sleep(stockDeliverDelay)
		r.wantDelivered(0)
		if got := len(stock.collect()); got != stockBuffer {
			t.Fatalf("the callback got %d bytes", got)
		}
		r.isPaused = true
		time.Sleep(stockDeliverDelay)
		r.wantDelivered(0)
		r.waitsFor(stock.Ready, func() { r.isPaused = false })
		r.wantDelivered(0)
		time.Sleep(stockDeliverDelay)
		r.wantDelivered(1)
	})
}
