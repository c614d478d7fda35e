package e2e

import (
	"testing"

	"http_loader/test/harness"
)

// Fluent Bit stops the newest input's timer after every pause, without a lock. The plugin must be first.
func TestEachPauseStopsTheNewestInputsTimer(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(10)...)
		p := r.start()
		r.finish(p)
		if all, timer := p.Logged("the plugin stopped"), p.Logged("the plugin stopped the timer of b"); all != 2 || timer != 2 {
			t.Errorf("of %d collectors that were stopped, %d were the timer; want 2 of 2", all, timer)
		}
	}, harness.StandIn)
}
