package e2e

import (
	"math/rand/v2"
	"testing"
	"time"

	"http_loader/test/harness"
)

func TestCleanStopRepeatsNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(420)...)
		r.finishWithin(r.start(), 0)
		r.add(130)
		r.finishWithin(r.start(), 0)
	}, bothHosts...)
}

func TestStopInABacklogRepeatsNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(harness.Endless)...)
		for range 3 {
			r.startFlowing().Stop()
		}
		r.finishWithin(r.start(), 0)
	}, bothHosts...)
}

func TestReloadRepeatsNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(harness.Endless)...)
		p := r.startFlowing()
		for range 3 {
			p.Reload()
			p.AwaitMore(r.receiver, r.ledgers...)
		}
		r.finishWithin(p, 0)
	}, bothHosts...)
}

// Each page takes several writes and is over the limit, so a stop cuts one in two.
func TestStopUnderMemBufLimitRepeatsAtMostAPage(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		const pageSize, stops = 150, 2
		books := pair(harness.Endless)
		for i := range books {
			books[i].PageSize, books[i].Padding = pageSize, 8000
		}
		r := newRig(t, h, delivery.With(keys{"mem_buf_limit": 100_000}), books...)
		r.receiver.SetDelay(300 * time.Millisecond)
		for range stops {
			p := r.startFlowing()
			p.AwaitLog("paused (mem buf overlimit")
			p.Stop()
		}
		r.receiver.SetDelay(0)
		r.finishWithin(r.start(), stops*len(books)*pageSize)
	}, bothHosts...)
}

// killAtSeededMoments ends the host four times, anywhere in a flush interval.
func killAtSeededMoments(r *rig) {
	random := rand.New(rand.NewPCG(7, 11))
	for range 4 {
		p := r.startFlowing()
		time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
		p.Kill()
	}
	r.finish(r.start())
}

func TestKillLosesNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		killAtSeededMoments(newRig(t, h, nil, pair(harness.Endless)...))
	})
}

func TestKillWithFilesystemStorageLosesNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(harness.Endless)...)
		r.useFilesystem(t.TempDir())
		killAtSeededMoments(r)
	}, harness.FluentBit)
}
