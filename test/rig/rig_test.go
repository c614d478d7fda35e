package rig_test

import (
	"testing"
	"time"

	"http_loader/test/rig"
)

var counting = rig.Keys{"url": "http://api.test/{{.Index}}", "out": `{"n": {{.Index}}}`, "pull_interval": "1m"}

func TestStopSavesAndCrashDoesNot(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"a": 1}`))
		s := r.Source(counting)
		s.Sink.Delay(time.Millisecond)
		for _, end := range []func(){s.Stop, s.Crash, s.Stop} {
			s.Start()
			r.Sleep(time.Millisecond) // delivered, and too soon to have been saved
			end()
		}
		r.Equal(s.Sink.Field("n"), []string{"0", "1", "1"})
	})
}

func TestSinkHoldsRecordsBack(t *testing.T) {
	for name, hinder := range map[string]func(*rig.Sink){
		"stall": (*rig.Sink).Stall,
		"lose":  (*rig.Sink).Lose,
		"delay": func(s *rig.Sink) { s.Delay(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve("api.test", rig.JSON(`{"a": 1}`))
				s := r.Source(counting)
				hinder(s.Sink)
				s.Start()
				r.Sleep(5 * time.Minute)
				r.Equal(len(s.Sink.Lines()), 0)
				r.Equal(s.Saved(), "")
				s.Sink.Heal()
				r.Until("three records", func() bool { return len(s.Sink.Lines()) >= 3 })
				r.Equal(s.Sink.Field("n")[:3], []string{"0", "1", "2"})
			})
		})
	}
}

func TestUnknownHostIsRefused(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.WantError(r.Source(counting).RunOnce(), "connection refused")
	})
}
