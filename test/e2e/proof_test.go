package e2e

import (
	"testing"

	"http_loader/test/harness"
)

// Each quirk makes the stand-in differ from every Fluent Bit in something that the bridge has to guess.
func TestAFailedProofHoldsThePosition(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{"wild_pointer", "one_thread", "moved_plugin", "moved_chunks", "other_chunks", "renamed_counter"} {
		t.Run(quirk, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, harness.Book{Name: "a", Events: 300})
				r.Env = []string{"STANDIN_QUIRK=" + quirk}
				r.receiver.Set(harness.Down)
				p := r.start()
				p.AwaitLog("does not poll", "laid out in a way", "delivery: accepted")
				p.Stop()

				r.receiver.Set(harness.Healthy)
				r.Inputs[0]["delivery"] = "accepted"
				r.finish(r.start())
			}, harness.StandIn)
		})
	}
}

func TestANewerHostIsNamedOnce(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(100)...)
		r.Env = []string{"STANDIN_QUIRK=newer"}
		p := r.start()
		r.finishWithin(p, 0)
		if n := p.Logged("Fluent Bit 99.0.0 is newer than"); n != 1 {
			t.Errorf("it was said %d times", n)
		}
	}, harness.StandIn)
}

// Fluent Bit 5 refuses such a key as one of its own. Moving it, as ours are, would change that message.
func TestTheKeysOfAnotherInputAreLeftAlone(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		if !h.AtLeast(t, 5, 0) {
			t.Skip("SKIPPED: only Fluent Bit 5 claims keys that start with oauth2")
		}
		r := newRig(t, h, nil, pair(10)...)
		r.Inputs = append(r.Inputs, keys{"name": "dummy", "oauth2_client_id": "x"})
		p := r.start()
		p.Wait()
		if p.Logged("oauth2_client_id") == 0 || p.Logged("oauth2.validate") == 0 {
			t.Error("Fluent Bit did not take the key for one of its own")
		}
	}, harness.FluentBit)
}
