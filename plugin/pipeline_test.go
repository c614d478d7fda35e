package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/destination"
	"http_loader/internal/engine/delivery"
)

func (r *rig) wantRefused(why string) {
	r.t.Helper()
	_, err := r.sink.Delivered(r.t.Context())
	if _, refused := errors.AsType[delivery.Refusal](err); !refused || !strings.Contains(err.Error(), why) {
		r.t.Fatalf("Delivered gives %v, want a refusal with %q", err, why)
	}
}

func TestLittleIsHeldUntilSomethingIsDelivered(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		write := func(ctx context.Context) error { return r.sink.Write(ctx, make([]byte, firstWindow/2), 1) }
		r.must(write(r.t.Context()))
		r.must(write(r.t.Context()))
		r.waitsFor(write, func() { r.deliver(0) })
	})
}

func TestAChunkFitsItsOutputs(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.open(route{Terms: destination.Terms{MaxRecords: 100}})
		r.pipeline.Handle(delivery.Handling{ChunkBytes: 1000})
		for _, write := range []load{{10, 1}, {300, 3}, {190, 3}, {900, 3}, {100, 45}, {100, 60}, {100, 45}, {100, 45}} {
			r.must(r.sink.Write(r.t.Context(), make([]byte, write.bytes), write.records))
		}
		for _, c := range r.chunks {
			if c.size > 1000 || c.records > 100 {
				r.t.Errorf("a chunk has %d records in %d bytes", c.records, c.size)
			}
		}
		if len(r.chunks) != 6 {
			r.t.Errorf("there are %d chunks, want 6: small writes share one", len(r.chunks))
		}
	})
}

func TestRecordsThatNoOutputTakesAreNoRefusal(t *testing.T) {
	for _, mode := range []config.Delivery{config.Accepted, config.Delivered} {
		onBoth(t, mode, func(r *rig) {
			r.filterDrops, r.unrouted = true, true
			r.writeChunks(1)
			r.filterDrops = false
			err := r.tryWrite()
			if _, refused := errors.AsType[delivery.Refusal](err); refused || !errors.Is(err, delivery.ErrLost) {
				r.t.Fatalf("Write = %v", err)
			}
		})
	}
}

func TestATrialEndsAtTheFirstRetry(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.pipeline.Handle(delivery.Handling{ChunkBytes: chunkBytes, Trial: true})
		r.writeChunks(1)
		r.retries++
		r.wantDelivered(0)
		time.Sleep(shortestGrace)
		r.wantRefused("output out did not take them")
		r.must(r.sink.Reset(r.t.Context()))

		// Its last retry fails while the next trial is under way.
		r.writeChunks(1)
		r.dropOldest()
		r.exhausted++
		r.deliver(0)
		r.wantDelivered(1)
	})
}

func TestAChunkThatIsRetriedForEverWhileOthersPassIsRefused(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.writeChunks(2)
		r.retries++
		r.wantDelivered(0)
		r.deliver(1) // it was under way when the trouble began, and so proves nothing
		r.retries++
		r.wantDelivered(0)

		r.must(r.sink.Ready(r.t.Context()))
		r.writeChunks(1)
		r.deliver(1)
		r.wantDelivered(0)
		r.retries++
		r.wantRefused("while it takes others")
	})
}

func TestOnlyOurChunksOfASharedEmitterCount(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.open(route{emitters: []string{"emitter"}})
		r.store(load{50, 1})
		r.writeChunks(1)
		r.store(load{50, 1})
		r.wantDelivered(0)
		r.deliver(1)
		r.wantDelivered(1)
	})
}

func TestARecordThatAFilterGivesBackLaterCounts(t *testing.T) {
	onBoth(t, config.Delivered, func(r *rig) {
		r.open(route{emitters: []string{"emitter"}, linger: 4 * time.Second})
		r.filterDrops = true
		r.writeChunks(1)
		time.Sleep(3 * time.Second)
		r.wantDelivered(0)
		r.store(load{50, 1})
		time.Sleep(3 * time.Second)
		r.wantDelivered(0)
		r.deliver(0)
		r.wantDelivered(1)
	})
}
