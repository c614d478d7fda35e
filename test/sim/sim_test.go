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
	"runtime/debug"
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

const (
	defaultSeeds = 400
	// mostCrashes bounds those at random steps. Each ends a backoff, so a long outage would be nothing but crashes.
	mostCrashes = 40
)

// A sabotage is a lie that the engine is told, so that it breaks a promise.
type sabotage int

const (
	honest          sabotage = iota
	hastySink                // says that records are delivered as soon as it has them
	blindStore               // has seen no id
	forgetfulStore           // forgets ids a day early
	secretiveStore           // evicts ids, and does not say so
	eagerStore               // saves the coverage though the position is not saved
	trustingSource           // takes every answer at its word
	impatientSource          // has half the sweep that it should
	deafSource               // is not told of a backfill
	shyAPI                   // keeps from verify the event that it has withheld
)

// A simulation is one world, while it runs.
type simulation struct {
	*world
	t        *testing.T
	sabotage sabotage
	tracing  bool
	dir      string
	options  engine.Options
	source   *engine.Source // of the latest run

	mu      sync.Mutex
	ledger  *ledger
	sink    *sink
	store   *store
	until   map[string]time.Time // when each kind of incident is over
	lasting map[string]lie       // what it tells meanwhile
	scrolls map[string][]event   // what each has yet to give
	calm    bool                 // nothing more goes wrong
	trace   []string

	end     context.CancelFunc
	ended   chan struct{}
	dead    bool // the run has crashed, and what it still does has no effect
	diedAt  time.Time
	crashes int

	tally
}

func simulate(t *testing.T, w *world, trick sabotage, tracing bool) *simulation {
	s := &simulation{
		world: w, sabotage: trick, tracing: tracing, dir: t.TempDir(), ledger: newLedger(w),
		until: map[string]time.Time{}, lasting: map[string]lie{}, scrolls: map[string][]event{},
	}
	s.sink, s.store = &sink{simulation: s}, &store{sim: s, seen: map[storage.ID]uint32{}, letters: map[string][]byte{}}
	// A fake clock cannot go back, so each setting of ours has a bubble of its own.
	left, present := w.Incidents, epoch
	for ahead, over := w.StartsAhead, false; !over; ahead = !ahead {
		synctest.Test(t, func(t *testing.T) {
			s.t, s.skew = t, 0
			if ahead {
				s.skew = w.Ahead
			}
			time.Sleep(present.Sub(s.present()))
			s.configure()
			s.start()
			s.awaitSight()
			change := slices.IndexFunc(left, func(i incident) bool { return i.What == clockChange })
			if over = change < 0; over {
				s.play(left)
				s.finish()
				return
			}
			s.play(left[:change])
			s.run(left[change].After)
			s.stop()
			left, present = left[change+1:], s.present()
		})
	}
	return s
}

func (s *simulation) configure() {
	in := config.Input{Name: "sim", Properties: []config.Property{{Key: "data_dir", Value: s.dir}}}
	keys := s.keys()
	if s.sabotage == impatientSource && s.windowed() {
		keys["sweep"] = (s.Sweep / 2).String()
	}
	for key, value := range keys {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	log := slog.New(logging.Handler{
		Wants: func(level slog.Level) bool { return level >= slog.LevelWarn },
		Print: func(level slog.Level, line string) {
			s.note("%s %s", level, line)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.ledger.read(line)
		},
	})
	source, err := kinds.Parse(in, log)
	if err != nil {
		s.t.Fatalf("seed %d: %v", s.Seed, err)
	}
	s.options = engine.Options{
		Config: source, Log: log, Encoding: decode.JSONLines, Store: s.store, NoJitter: true, Dial: s.dial,
		Trusting:  s.sabotage == trustingSource,
		Intercept: func(engine.Sender) engine.Sender { return s.send },
	}
}

func (s *simulation) note(format string, args ...any) {
	if s.tracing {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.trace = append(s.trace, s.ledger.stamp()+" "+fmt.Sprintf(format, args...))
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
	if do(); !s.calm && s.store.state != nil && s.crashes < mostCrashes && s.roll(name).Float64() < s.CrashRate {
		s.crashes++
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

func (s *simulation) during(what string) bool { return s.present().Before(s.until[what]) }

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
	s.source, s.end, s.ended, s.dead = source, end, make(chan struct{}), false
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

// awaitSight gives a source that has had no Date the time to see that our clock has been put back. No client could
// know that once the clock has passed its watermark again.
func (s *simulation) awaitSight() {
	isBlind := func() (blind bool) {
		s.locked(func() {
			s.ledger.blind = s.ledger.blind || s.NoDate && s.skew > 0
			blind = s.ledger.blind && s.skew == 0
		})
		return blind
	}
	for polls := 0; isBlind() && polls < 10; polls++ {
		s.run(s.Interval)
		synctest.Wait()
	}
}

func (s *simulation) play(incidents []incident) {
	for _, i := range incidents {
		s.run(i.After)
		s.auditShown()
		s.note("%+v", i)
		switch {
		case i.halts():
			s.halt(i)
		case i.What == backfill:
			s.addBackfill(i)
		case i.What == liesForEver:
			s.locked(func() { s.until[i.What], s.lasting[i.What] = epoch.AddDate(1, 0, 0), i.Lie })
		default:
			s.locked(func() { s.until[i.What], s.lasting[i.What] = s.present().Add(i.Length), i.Lie })
			s.run(i.lasts())
		}
	}
}

func (s *simulation) halt(i incident) {
	if i.What == "crash" {
		s.locked(s.die)
	}
	s.stop()
	time.Sleep(i.Length)
	if i.What == edit {
		s.wasEdited, s.ledger.editedAt = true, s.present()
		if !s.IDs && !s.windowed() { // it reads from the start, and has nothing to know events by
			s.ledger.spareAll()
		}
		s.configure()
	}
	s.start()
}

// finish lets all become calm, waits for the last event, and then through a re-read, which must bring none again.
func (s *simulation) finish() {
	s.run(max(4*s.Interval, s.until[liesAWhile].Sub(s.present()), s.until[notReady].Sub(s.present())))
	s.locked(func() { s.calm = true })
	if s.RefuseEvery > 0 { // a start tries every dead letter, whose time might otherwise be a day ahead
		s.stop()
		s.start()
	}
	missing, failing := s.catchUp()
	if !failing {
		s.run(min(time.Hour, s.Sweep/2) + 3*s.Interval)
	}
	s.locked(func() {
		if most := s.budget(s.tally); s.requests > most && s.suits() && !failing {
			s.ledger.find("over budget: %d requests, of %d", s.requests, most)
		}
	})
	if !failing && missing < 0 {
		s.verify()
	}
	s.stop()
	switch missing := s.ledger.missing(); {
	case s.stormed():
		s.ledger.find("a storm of requests")
	case failing:
	case missing >= 0:
		s.ledger.find("lost: %s", s.ledger.describe(missing))
	case s.backfilling():
		s.ledger.find("a backfill does not end")
	default:
		s.auditSaved(true)
	}
}

// catchUp returns an event that has not arrived in a long time, or -1. A source whose config does not suit may instead keep failing.
func (s *simulation) catchUp() (missing int, failing bool) {
	const lasting = 20 * time.Minute // longer than any backoff
	healthyAt, calmAt := s.present(), s.now().Add(-s.Delay-s.Step+min(0, s.Behind))
	for polls := 0; polls < 1000; polls += 2 {
		s.run(2 * s.Interval)
		if s.Children {
			s.auditShown()
		}
		s.locked(func() { missing = s.ledger.missing() })
		status := s.source.Status()
		// A run of pages that fails each time may begin with some that succeed.
		if status.Fault == "" && time.Since(status.LastErrorAt) > 6*time.Minute {
			healthyAt = s.present()
		}
		// Words in place of a list that have only ever followed a full page look just like a lasting failure of that page.
		mayFail := !s.suits() || s.Idle == onlyWords && s.Kind != closedWindow && strings.Contains(status.LastError, `give "empty"`)
		failing = mayFail && (s.present().Sub(healthyAt) >= lasting || s.Misspelt != "" && status.LostRanges > 0)
		// Events may have arrived from the dead-letter queue, ahead of the position that counts them.
		caughtUp := !s.windowed() || !s.suits() || !status.Watermark.Before(calmAt)
		if failing || s.stormed() || missing < 0 && caughtUp && !s.backfilling() {
			break
		}
	}
	return missing, failing
}

func (s *simulation) stormed() (stormed bool) {
	s.locked(func() { stormed = s.requests >= stormRequests })
	return stormed
}

func (s *simulation) report() string {
	w := *s.world
	w.events = nil
	findings := s.ledger.findings[:min(3, len(s.ledger.findings))]
	return fmt.Sprintf("SIM_SEED=%d (%s): %s\n%+v", s.Seed, cmp.Or(s.Misspelt, string(s.Twist)), strings.Join(findings, "\n"), w)
}

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // a world keeps next to nothing
	m.Run()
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
		s := simulate(t, draw(seed), honest, true)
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
				s := simulate(t, draw(seed), honest, false)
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
		trick   sabotage
		twist   twist
		finding string
	}{
		"the position is saved before its records are delivered": {hastySink, plain, "lost: "},
		"ids are not checked":                             {blindStore, plain, "twice: "},
		"ids are forgotten too early":                     {forgetfulStore, plain, "twice: "},
		"lies are believed":                               {trustingSource, lying, "lost: "},
		"a capped page is taken for the last":             {trustingSource, capped, "lost: "},
		"a misspelt key goes unnoticed":                   {trustingSource, misspelt, "lost: "},
		"time is read again whose ids are gone":           {secretiveStore, smallStore, "twice: "},
		"events are counted before the position is saved": {eagerStore, plain, "miscounted: "},
		"an hour is closed too soon":                      {impatientSource, plain, "closed early: "},
		"a backfill is not read":                          {deafSource, backfilled, "lost: "},
		"a backfill repeats known events":                 {blindStore, backfilled, "twice: "},
		"verify passes an hour that lacks one":            {shyAPI, plain, "verify is wrong: "},
	} {
		t.Run(name, func(t *testing.T) {
			const seeds = 1000
			for seed := uint64(1); seed <= seeds; seed++ {
				w := draw(seed)
				if w.Twist != c.twist {
					continue
				}
				if slices.ContainsFunc(simulate(t, w, c.trick, false).ledger.findings, func(f string) bool { return strings.HasPrefix(f, c.finding) }) {
					t.Logf("seed %d shows it", seed)
					return
				}
			}
			t.Errorf("none of %d seeds gives the finding %q", seeds, c.finding)
		})
	}
}
