package budget

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type sized int

func (s sized) Size() int { return int(s) }

func started(t *testing.T, limit time.Duration, input int) *Meter {
	m := &Meter{}
	m.Start(t.Context(), &TimeLimit{Base: limit, PerMiB: time.Second, Name: "the limit"}, sized(input))
	return m
}

func wantExceeded(t *testing.T, err error, part string) {
	t.Helper()
	if !Exceeded(err) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a bound with %q", err, part)
	}
}

// grow holds more and more memory until it is stopped or holds most MiB, and returns how many it held.
func grow(m *Meter, most int) (held int) {
	var blocks [][]byte
	for len(blocks) < most && m.Check() == nil {
		blocks = append(blocks, make([]byte, 1<<20))
		time.Sleep(heapInterval / 4)
	}
	runtime.KeepAlive(blocks)
	return len(blocks)
}

func TestOneAllocationIsRefusedByItsSize(t *testing.T) {
	m := started(t, time.Hour, 10<<20)
	defer m.End()
	if err := m.Fit(272 << 20); err != nil {
		t.Fatal(err)
	}
	wantExceeded(t, m.Reserve(Times(math.MaxInt, math.MaxInt)), "more than 272 MiB")
	wantExceeded(t, m.Step(), "more than 272 MiB")
}

func TestTimeGrowsWithTheInputAndLeavesOutWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := started(t, 10*time.Second, 5<<20)
		defer m.End()
		m.Supervise()
		time.Sleep(14 * time.Second)
		m.Wait(func() {
			time.Sleep(time.Hour)
			if err := m.Overrun(); err != nil {
				t.Error(err)
			}
		})
		if err := errors.Join(m.Overrun(), m.Check()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
		wantExceeded(t, m.Overrun(), "after 15s, which is the limit")
		wantExceeded(t, m.Check(), "after 15s, which is the limit")
	})
}

func TestACancelledContextIsNoBound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := &Meter{}
	m.Start(ctx, &TimeLimit{Base: time.Hour}, nil)
	defer m.End()
	cancel()
	for m.Step() == nil {
		runtime.Gosched()
	}
	if err := m.Err(); !errors.Is(err, context.Canceled) || Exceeded(err) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheOneThatGrowsIsStopped(t *testing.T) {
	runaways := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		innocent := started(t, time.Hour, 0)
		defer innocent.End()
		for running := true; running && innocent.Check() == nil; {
			select {
			case <-runaways:
				running = false
			case <-time.After(heapInterval):
			}
		}
		if err := innocent.Err(); err != nil {
			t.Errorf("the evaluation that holds nothing: %v", err)
		}
	})
	for range 3 {
		m := started(t, time.Hour, 0)
		if held := grow(m, 2000); held < 150 || held > 400 {
			t.Errorf("it was stopped at %d MiB", held)
		}
		wantExceeded(t, m.Err(), "more than 192 MiB")
		m.End()
	}
	close(runaways)
	group.Wait()
}
