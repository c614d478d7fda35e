package templates_test

import (
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

var hourly = byCursor.With(rig.Keys{"pull_interval": `{{parseDuration "1h"}}`})

func TestWaitIsOnceForEachStart(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(rig.Keys{"wait": "{{add .Index 5}}m", "pull_interval": "1m"}))
		s.Start()
		r.Sleep(6 * time.Minute)
		s.Restart()
		r.Equal(r.Await(1)[0].At, 5*time.Minute)
		r.Equal(rig.Gaps(r.Await(4)), []time.Duration{time.Minute, 7 * time.Minute, time.Minute})
	})
}

func TestOnceDoesNotWait(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(rig.Keys{"wait": "1h", "pull_interval": "1h"}))
		r.Must(s.RunOnce())
		r.Must(s.RunOnce())
		wantAfters(r, 0, 1)
		r.Equal(r.Requests()[1].At < time.Minute, true)
	})
}

func TestAComputedIntervalOutlivesTheProcess(t *testing.T) {
	each(t, map[string]func(*rig.Source){"stop": (*rig.Source).Stop, "crash": (*rig.Source).Crash},
		func(r *rig.Rig, end func(*rig.Source)) {
			r.Serve(host, rig.JSON(`{"events": [], "next": 1}`))
			s := r.Start(hourly)
			r.Sleep(10 * time.Minute)
			end(s)
			r.Must(s.RunOnce())
			r.WantLog("nothing to do", "2000-01-01T01:00:00Z")
			s.Start()
			r.Equal(r.Await(2)[1].At, time.Hour)

			end(s)
			r.Sleep(2 * time.Hour)
			r.Must(s.RunOnce())
			r.Equal(len(r.Requests()), 3)
		})
}

func TestAComputedIntervalBindsGoingBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Start(hourly)
		s.Sink.Lose()
		r.Await(2)
		s.Sink.Heal()
		wantAfters(r, 0, 1, 1, 2)
		r.Equal(rig.Gaps(r.Requests())[2], time.Hour)
	})
}

func TestAnIntervalThatHasPassedIsNoFault(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		r.Start(byCursor.With(rig.Keys{"pull_interval": "{{if lt .Index 2}}-5s{{else}}1h{{end}}"}))
		r.Equal(rig.Gaps(r.Await(4)), []time.Duration{0, 0, time.Hour})
	})
}

func TestARunOfEmptyPagesIsSlowed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`{"events": []}`))
		r.Start(byCursor.With(rig.Keys{"url": api + "/?page={{.Index}}", "pull_interval": "1ms"}))
		gaps := rig.Gaps(r.Await(40))
		r.Equal(gaps[:10], slices.Repeat([]time.Duration{time.Millisecond}, 10))
		r.Equal(gaps[20:], slices.Repeat([]time.Duration{time.Second}, 19))
		r.Equal(len(r.Logs("WARN")), 1)
		r.WantLog("WARN", "pages in a row were empty")

		r.Serve(host, feed)
		r.Equal(rig.Gaps(r.Await(45))[43], time.Millisecond)
	})
}

func TestAskingAgainForTheSameEmptyPageIsNotSlowed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`{"events": [], "next": 1}`))
		r.Start(byCursor.With(rig.Keys{"pull_interval": "200ms"}))
		r.Equal(rig.Gaps(r.Await(30))[28], 200*time.Millisecond)
		r.Equal(r.Logs("WARN"), []string{})
	})
}
