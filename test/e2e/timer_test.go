package e2e

import (
	"testing"

	"http_loader/test/harness"
)

func TestNoPauseFindsTheSharedTimer(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(10)...)
		p := r.start()
		r.finish(p)
		if closed, freed := p.Logged("closes the shared timer"), p.Logged("is freed"); closed != 0 || freed != 2 {
			t.Errorf("%d pauses closed the timer, and %d timers were freed; want 0 and 2", closed, freed)
		}
	}, harness.StandIn)
}
