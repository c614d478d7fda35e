// Package sim_test runs the engine on a fake clock, in worlds drawn from a seed, and checks that every
// event arrives once. SIM_SEEDS is the number of worlds. SIM_SEED runs just one, and with -v prints all
// that happened in it. The client is left out: requests go straight to the API.
package sim_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/source/kinds"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/internal/logging"
	"http_loader/storage"
)

const defaultSeeds = 400

// A sabotage is a lie that the engine is told, so that it breaks a promise.
type sabotage int

const (
	honest         sabotage = iota
	hastySink               // says that records are delivered as soon as it has them
	blindStore              // has seen no id
	forgetfulStore          // forgets ids a day early
)

// A simulation is one world, while it runs.
type simulation struct {
	*world
	t        *testing.T
	sabotage sabotage
	tracing  bool
	options  engine.Options

	mu     sync.Mutex
	ledger *ledger
	sink   *sink
	store  *store
	until  map[string]time.Time // when each kind of incident is over
	calm   bool                 // nothing more goes wrong
	trace  []string

	end    context.CancelFunc
	ended  chan struct{}
	dead   bool // the run has crashed, and what it still does has no effect
	diedAt time.Time

	tally
}

func simulate(t *testing.T, seed uint64, lie sabotage, tracing bool) (s *simulation) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := draw(seed)
		s = &simulation{
			world: w, t: t, sabotage: lie, tracing: tracing, ledger: newLedger(w), until: map[string]time.Time{},
		}
		s.sink, s.store = &sink{simulation: s}, &store{sim: s, seen: map[storage.ID]uint32{}, letters: map[string][]byte{}}
		s.configure(dir)
		s.play()
	})
	return s
}

func (s *simulation) configure(dir string) {
	in := config.Input{Name: "sim", Properties: []config.Property{{Key: "data_dir", Value: dir}}}
	for key, value := range s.keys() {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	log := slog.New(logging.Handler{
		Wants: func(level slog.Level) bool { return level >= slog.LevelWarn },
		Print: func(level slog.Level, line string) {
			s.note("%s %s", level, line)
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.ledger.read(line); strings.Contains(line, "internal error") || strings.Contains(line, "is stuck") {
				s.ledger.find("logged: %s", line)
			}
		},
	})
	source, err := kinds.Parse(in, log)
	if err != nil {
		s.t.Fatalf("seed %d: %v", s.Seed, err)
	}
	s.options = engine.Options{
		Config: source, Log: log, Encoding: decode.JSONLines, Store: s.store, NoJitter: true,
		Intercept: func(engine.Sender) engine.Sender { return s.send },
	}
}

func (s *simulation) note(format string, args ...any) {
	if s.tracing {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.trace = append(s.trace, time.Now().UTC().Format(time.StampMilli)+" "+fmt.Sprintf(format, args...))
	}
}

// roll returns dice for one thing at this instant. What befalls it must not depend on the order in which
// goroutines run.
func (w *world) roll(thing string) dice {
	name := fnv.New64a()
	fmt.Fprint(name, thing, time.Now().UnixNano())
	return dice{rand.New(rand.NewPCG(w.Seed, name.Sum64()))}
}

// step does something under the lock. The source may crash after it.
func (s *simulation) step(name string, do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if do(); !s.calm && s.store.state != nil && s.roll(name).Float64() < s.CrashRate {
		s.die()
	}
}

func (s *simulation) die() {
	if !s.dead {
		s.sink.settle()
		s.dead, s.diedAt = true, time.Now()
		s.end()
	}
}

func (s *simulation) during(what string) bool { return time.Now().Before(s.until[what]) }

func (s *simulation) locked(do func()) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *simulation) start() {
	s.note("start")
	source, err := engine.Open(context.Background(), s.options)
	if err != nil {
		s.t.Fatalf("seed %d: %v", s.Seed, err)
	}
	ctx, end := context.WithCancel(context.Background())
	s.end, s.ended, s.dead = end, make(chan struct{}), false
	go func() {
		defer close(s.ended)
		err := errors.Join(source.Run(ctx, s.sink), source.Close())
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.sink.close(); !errors.Is(err, context.Canceled) {
			s.ledger.find("the source ended with: %v", err)
		}
	}()
}

// run lets time pass, and starts the source again whenever it has crashed.
func (s *simulation) run(d time.Duration) {
	s.uptime += d
	for over := time.After(d); ; {
		select {
		case <-over:
			return
		case <-s.ended:
			s.note("crashed")
			time.Sleep(time.Millisecond) // at the same instant, it would crash again
			s.start()
		}
	}
}

func (s *simulation) stop() {
	synctest.Wait()
	s.end()
	<-s.ended
}

func (s *simulation) play() {
	s.start()
	for _, i := range s.Incidents {
		s.run(i.After)
		s.note("%s for %s", i.What, i.Length)
		if !i.halts() {
			s.locked(func() { s.until[i.What] = time.Now().Add(i.Length) })
			s.run(i.lasts())
			continue
		}
		if i.What == "crash" {
			s.locked(s.die)
		}
		s.stop()
		time.Sleep(i.Length)
		s.start()
	}
	s.run(4 * s.Interval)
	s.locked(func() { s.calm = true })
	if s.RefuseEvery > 0 { // a start tries every dead letter, whose time might otherwise be a day ahead
		s.stop()
		s.start()
	}
	s.catchUp()
}

// catchUp waits for the last event, and then through a sweep, which must bring none again.
func (s *simulation) catchUp() {
	missing := 0
	for polls := 0; missing >= 0 && polls < 1000; polls += 2 {
		s.run(2 * s.Interval)
		s.locked(func() { missing = s.ledger.missing() })
	}
	s.run(min(time.Hour, s.Sweep/2) + 3*s.Interval)
	s.stop()
	if missing >= 0 {
		s.ledger.find("lost: %s", s.ledger.describe(missing))
	}
	if most := s.budget(s.tally); s.requests > most {
		s.ledger.find("over budget: %d requests, of %d", s.requests, most)
	}
}

func (s *simulation) report() string {
	w := *s.world
	w.events = nil
	findings := s.ledger.findings[:min(3, len(s.ledger.findings))]
	return fmt.Sprintf("SIM_SEED=%d: %s\n%+v", s.Seed, strings.Join(findings, "\n"), w)
}

func setting(t *testing.T, name string, unset int) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.Itoa(unset)), 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func TestEveryEventArrivesOnce(t *testing.T) {
	if seed := setting(t, "SIM_SEED", 0); seed > 0 {
		s := simulate(t, seed, honest, true)
		if t.Log(strings.Join(s.trace, "\n") + "\n" + s.report()); len(s.ledger.findings) > 0 {
			t.Fail()
		}
		return
	}
	seeds, shards := setting(t, "SIM_SEEDS", defaultSeeds), uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			var worlds, events, requests, failures, passes, letters int
			for seed := shard + 1; seed <= seeds; seed += shards {
				s := simulate(t, seed, honest, false)
				if len(s.ledger.findings) > 0 {
					t.Error(s.report())
				}
				worlds, events, passes = worlds+1, events+len(s.events), passes+s.setbacks
				requests, failures, letters = requests+s.requests, failures+s.failures, letters+s.ledger.letters
			}
			t.Logf("%d worlds, %d events, %d requests of which %d failed, %d passes, %d saves of a dead letter",
				worlds, events, requests, failures, passes, letters)
		})
	}
}

func TestTheLedgerCatchesABrokenEngine(t *testing.T) {
	for name, c := range map[string]struct {
		lie     sabotage
		finding string
	}{
		"the position is saved before its records are delivered": {hastySink, "lost: "},
		"ids are not checked":         {blindStore, "twice: "},
		"ids are forgotten too early": {forgetfulStore, "twice: "},
	} {
		t.Run(name, func(t *testing.T) {
			const seeds = 50
			for seed := uint64(1); seed <= seeds; seed++ {
				if slices.ContainsFunc(simulate(t, seed, c.lie, false).ledger.findings, func(f string) bool { return strings.HasPrefix(f, c.finding) }) {
					t.Logf("seed %d shows it", seed)
					return
				}
			}
			t.Errorf("none of %d seeds gives the finding %q", seeds, c.finding)
		})
	}
}
