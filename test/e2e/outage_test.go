package e2e

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"http_loader/test/harness"
)

// No test here changes Fluent Bit's settings for retries or storage, unless its name says so.

const (
	goingBack = "going back to the saved position"
	// longPatience covers the source's backoff after minutes of failures.
	longPatience = 12 * time.Minute
)

var outages = map[string]harness.Mode{
	"down":    harness.Down,
	"503":     http.StatusServiceUnavailable,
	"401":     http.StatusUnauthorized,
	"stalled": harness.Stalled,
}

func eachOutage(t *testing.T, test func(*testing.T, host, harness.Mode)) {
	t.Parallel()
	for name, mode := range outages {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h host) { test(t, h, mode) })
		})
	}
}

// awaitHarm waits until the outage has hit our records.
func awaitHarm(p *harness.Process, receiver *harness.Receiver, mode harness.Mode) {
	if mode == harness.Stalled || mode == harness.Silent {
		p.Await("a request that hangs", func() bool { return receiver.TurnedAway() > 0 })
	} else {
		p.AwaitLog(goingBack)
	}
}

func TestOutage(t *testing.T) {
	eachOutage(t, func(t *testing.T, h host, mode harness.Mode) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		p := r.startFlowing()
		r.receiver.Set(mode)
		awaitHarm(p, r.receiver, mode)
		r.receiver.Set(harness.Healthy)
		r.finish(p)
	})
}

func TestLongOutage(t *testing.T) {
	harness.Long(t)
	eachOutage(t, func(t *testing.T, h host, mode harness.Mode) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		p := r.startFlowing()
		p.Patience = longPatience
		r.receiver.Set(mode)
		time.Sleep(time.Minute)
		r.receiver.Set(harness.Healthy)
		r.finish(p)
	})
}

// The connections stay open and silent after the receiver has recovered. 3.2 waits on them for ever.
func TestLongSilence(t *testing.T) {
	harness.Long(t)
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		p := r.startFlowing()
		p.Patience = longPatience
		r.receiver.Set(harness.Silent)
		time.Sleep(time.Minute)
		r.receiver.Set(harness.Healthy)
		r.awaitEnd(p)
		r.receiver.Set(harness.Down) // or Fluent Bit 3.2 would not stop
		r.finish(p)
	})
}

func TestEndingDuringAnOutage(t *testing.T) {
	t.Parallel()
	endings := map[string]func(*harness.Process){
		"stop": (*harness.Process).Stop,
		"kill": (*harness.Process).Kill,
		"reload": func(p *harness.Process) {
			p.Reload()
			p.Stop()
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, pair(harness.Endless)...)
				p := r.startFlowing()
				r.receiver.Set(harness.Down)
				p.AwaitLog("failed to flush")
				end(p)
				r.receiver.Set(harness.Healthy)
				r.finish(r.start())
			})
		})
	}
}

func TestStopWhileTheReceiverIsSilent(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		p := r.startFlowing()
		r.receiver.Set(harness.Silent)
		awaitHarm(p, r.receiver, harness.Silent)
		if h.Real {
			// Its output's workers wait for an answer, 3.2's for ever, so a supervisor has to end it.
			p.Signal(syscall.SIGTERM)
			p.AwaitLog("service has stopped")
			p.Kill()
		} else {
			p.Stop()
		}
		r.receiver.Set(harness.Healthy)
		r.finish(r.start())
	})
}

func TestOneOfTwoOutputsDown(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: harness.Endless})
		l, failing := r.ledgers[0], harness.NewReceiver(t)
		r.Outputs = append(r.Outputs, failing.Output("*"))
		p := r.startFlowing()
		failing.Set(harness.Down)
		p.AwaitLog(goingBack)
		// The healthy output may get again what the other has missed, and a page for each new attempt.
		p.Await("a new attempt", func() bool { return r.receiver.Repeats(l) > 0 })
		// Two pages are kept to be offered in turn, and one more is fetched ahead.
		furthest, before := max(l.Served(), failing.Arrived(l)+3*l.PageSize), len(l.Requests())
		time.Sleep(3 * time.Second)
		if attempts := len(l.Requests()) - before; l.Served() > furthest || attempts > 3 {
			t.Errorf("during the outage it read on to event %d, past %d, in %d requests", l.Served(), furthest, attempts)
		}
		missed := l.Served() - failing.Arrived(l)
		failing.Set(harness.Healthy)
		l.End()
		p.AwaitAll(failing, l)
		r.finishWithin(p, missed+5*l.PageSize+failing.Repeats(l))
	})
}

func TestAnInputGoesOnWhileTheOutputOfAnotherIsDown(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		a, b, failing := r.ledgers[0], r.ledgers[1], harness.NewReceiver(t)
		r.ledgers, r.Outputs = r.ledgers[:1], []keys{r.receiver.Output("a"), failing.Output("b")}
		failing.Set(harness.Down)
		p := r.startFlowing()
		p.AwaitLog(":b]", goingBack)
		for range 3 {
			p.AwaitMore(r.receiver, a)
		}
		failing.Set(harness.Healthy)
		b.End()
		p.AwaitAll(failing, b)
		if r.finishWithin(p, 0); p.Logged(":a]", goingBack) > 0 {
			t.Error("input a went back for the drops of b")
		}
	})
}

// An input of another plugin shares our output, which drops each of its chunks.
func TestDropsOfAnotherInputOnOurOutput(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, harness.Book{Name: "a", Events: 3000})
		r.Inputs = append(r.Inputs, keys{"name": "dummy", "tag": "noise", "dummy": `{"log":"` + harness.Unwelcome + `"}`})
		p := r.start()
		p.Await("a drop", func() bool { return r.receiver.TurnedAway() > 0 })
		if repeats := r.finish(p); h.AtLeast(t, 4, 2) && repeats+p.Logged(goingBack) > 0 {
			t.Errorf("%d repeats for drops that the host puts down to another input", repeats)
		}
	}, harness.FluentBit)
}

func TestOutageWithFilesystemStorage(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery, pair(harness.Endless)...)
		r.useFilesystem(t.TempDir())
		harm := goingBack
		if delivery["delivery"] == "accepted" {
			r.Outputs[0]["retry_limit"], harm = "no_limits", "failed to flush"
		}
		p := r.startFlowing()
		r.receiver.Set(harness.Down)
		p.AwaitLog(harm)
		p.Kill()
		r.receiver.Set(harness.Healthy)
		r.finish(r.start())
	}, harness.FluentBit)
}

// stalledBacklog holds the receiver still for a while, with a backlog that does not fit in the limit.
func stalledBacklog(t *testing.T, h host, delivery keys, megabytes int, stall time.Duration) {
	const padding, memoryLimit = 16 << 10, 256 << 20
	r := newRig(t, h, delivery.With(keys{"pull_interval": "5ms"}),
		harness.Book{Name: "a", Events: megabytes << 20 / padding, PageSize: 100, Padding: padding})
	r.receiver.Set(harness.Stalled)
	p := r.start()
	p.Patience = longPatience
	awaitHarm(p, r.receiver, harness.Stalled)
	time.Sleep(stall)
	fetched := r.ledgers[0].Served() * padding
	r.receiver.Set(harness.Healthy)
	p.AwaitAll(r.receiver, r.ledgers...)
	peak := p.PeakRSS()
	t.Logf("measured: %d MB fetched during the stall, peak memory %d MB", fetched>>20, peak>>20)
	if fetched > 48<<20 || peak > memoryLimit {
		t.Error("memory is not bounded")
	}
	r.finish(p)
}

func TestStalledBacklog(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		stalledBacklog(t, h, delivery, 100, 5*time.Second)
	}, bothHosts...)
}

func TestLongStalledBacklog(t *testing.T) {
	harness.Long(t)
	harness.Each(t, func(t *testing.T, h host) { stalledBacklog(t, h, nil, 4096, 90*time.Second) })
}
