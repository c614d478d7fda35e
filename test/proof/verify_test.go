package proof

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"http_loader/internal/engine"
	"http_loader/test/rig"
)

var sources = map[string]rig.Keys{
	"closed":       audit,
	"with no end":  audit.With(rig.Keys{"until_param": ""}),
	"in windows":   audit.With(rig.Keys{"window": "90m", "concurrency": "3"}),
	"with no ids":  audit.With(rig.Keys{"id_path": ""}),
	"in envelopes": audit.With(rig.Keys{"envelope": "on", "id_field": "event_id"}),
}

func TestVerifyNamesWhatIsWrongWithEachHour(t *testing.T) {
	for name, keys := range sources {
		run(t, name, func(r *rig.Rig) {
			a := newAPI(r, 8)
			s := caughtUp(r, keys)
			before, delivered := s.Saved(), len(s.Sink.Lines())
			whole := verified(r, s, -6*time.Hour+time.Minute, -time.Minute)
			r.Equal(verdicts(whole), "equal equal equal equal equal equal")
			r.Equal([]any{whole.Equal, whole.Events, s.Saved(), len(s.Sink.Lines())}, []any{true, uint64(18), before, delivered})

			a.add("late", -5*time.Hour+time.Minute)
			a.remove("e013")
			a.remove("e016")
			a.add("other", -3*time.Hour+time.Minute)
			result := verified(r, s, -8*time.Hour, -time.Hour)
			r.Equal(verdicts(result), "unread unread equal missing fewer different equal")
			r.Equal(result.Equal, false)
			r.Equal(result.Hours[3], engine.Finding{Start: at(-5 * time.Hour), Verdict: engine.Missing, Delivered: 3, Found: 4, State: "open"})
		})
	}
}

func TestEventsAtTheBoundsAreNoAlarm(t *testing.T) {
	for name, skew := range map[string]time.Duration{"a start that is left out": -time.Nanosecond, "filed a little later": 2 * time.Minute} {
		run(t, name, func(r *rig.Rig) {
			a := newAPI(r, 4)
			a.skew = skew
			a.add("last", -2*time.Hour-time.Second)
			r.Equal(verdicts(verified(r, caughtUp(r, audit), -3*time.Hour, -2*time.Hour)), "equal")
		})
	}
}

func TestVerifyNeedsNoTemporaryDirectory(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r, 1)
		s := caughtUp(r, audit)
		t.Setenv("TMPDIR", filepath.Join(r.DataDir, "absent"))
		r.Equal(verified(r, s, -time.Hour, 0).Equal, true)
	})
}

func TestTheHourThatIsBeingReadIsNoAlarm(t *testing.T) {
	run(t, "live", func(r *rig.Rig) {
		a := newAPI(r, 1)
		a.add("read", 10*time.Minute)
		s := r.Start(audit)
		r.Sleep(30*time.Minute + 30*time.Second)
		a.add("new", 30*time.Minute+20*time.Second)
		result := verified(r, s, -time.Hour, 2*time.Hour)
		r.Equal([]any{verdicts(result), result.Equal}, []any{"equal pending", true})
		missing, _ := lacking(r, s, -time.Hour, time.Hour, s.Sink.Lines())
		r.Equal(len(missing), 0)

		a.add("overlooked", 5*time.Minute)
		r.Equal(verdicts(verified(r, s, -time.Hour, time.Hour)), "equal missing")
	})
	run(t, "just after its end", func(r *rig.Rig) {
		a := newAPI(r, 1)
		a.add("read", 59*time.Minute)
		s := r.Start(audit)
		r.Sleep(time.Hour + 90*time.Second)
		a.add("overlooked", 5*time.Minute)
		r.Equal(verdicts(verified(r, s, 0, time.Hour)), "missing")
	})
	run(t, "paused long ago", func(r *rig.Rig) {
		a := newAPI(r, 1)
		s := r.Start(audit)
		r.Sleep(10 * time.Minute)
		s.Poller.Pause()
		a.add("a", 20*time.Minute)
		a.add("b", 80*time.Minute)
		r.Sleep(3 * time.Hour)
		r.Equal(verdicts(verified(r, s, 0, 2*time.Hour)), "missing unread")
	})
}

func TestTimeThatTheAPINoLongerHasIsNotEqual(t *testing.T) {
	run(t, "retention", func(r *rig.Rig) {
		newAPI(r, 2)
		s := caughtUp(r, audit.With(rig.Keys{"retention": "150m", "start_from": "2h"}))
		r.Equal(verdicts(verified(r, s, -4*time.Hour, 0)), "unavailable unavailable equal equal")
		_, err := s.Poller.Verify(r.Context(), engine.VerifyOptions{From: at(-4 * time.Hour), To: at(0), Events: func([]engine.Event) error { return nil }})
		r.WantError(err, "did not give all of the range")
	})
}

func TestVerifyOutlastsAFewFailures(t *testing.T) {
	for status, fails := range map[int]bool{http.StatusServiceUnavailable: false, http.StatusTooManyRequests: false, http.StatusForbidden: true} {
		run(t, fmt.Sprint(status), func(r *rig.Rig) {
			a := newAPI(r, 6)
			s := caughtUp(r, audit)
			requests := 0
			a.with(func() {
				a.refuse = func(time.Time) int {
					if requests++; requests%3 != 1 {
						return status
					}
					return 0
				}
			})
			result, err := s.Poller.Verify(r.Context(), engine.VerifyOptions{From: at(-6 * time.Hour), To: at(0)})
			if fails {
				r.WantError(err, "could not be read to its end", "403")
				return
			}
			r.Must(err)
			r.Equal([]any{result.Equal, result.Events}, []any{true, uint64(18)})
		})
	}
}

func TestVerifySharesTheLoginAndTheRateAndPollingGoesOn(t *testing.T) {
	run(t, "slow", func(r *rig.Rig) {
		a, logins := newAPI(r, 48), 0
		r.Serve("login.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			logins++
			rig.JSON(`{"access_token":"a-long-token","token_type":"Bearer","expires_in":86400}`)(w, req)
		}))
		s := caughtUp(r, audit.With(rig.Keys{
			"rate_limit": "6/m", "start_from": "1m", "oauth2_token_url": "http://login.test/", "oauth2_client_id": "id", "oauth2_client_secret": "a-long-secret",
		}))
		a.add("live", time.Minute)
		var progress []engine.Progress
		began := time.Now()
		_, err := s.Poller.Verify(r.Context(), engine.VerifyOptions{
			From: at(-48 * time.Hour), To: at(-time.Hour), Progress: func(p engine.Progress) { progress = append(progress, p) },
		})
		r.Must(err)
		r.Equal([]any{logins, s.Sink.Field("id"), time.Since(began) > 4*time.Minute}, []any{1, []string{"live"}, true})
		middle := progress[len(progress)/2]
		if middle.Share < 0.4 || middle.Share > 0.6 || middle.SecondsLeft < 100 || middle.SecondsLeft > 250 {
			r.Errorf("half way, the progress is %+v", middle)
		}
	})
}

func TestOtherSourcesSayWhatTheyLack(t *testing.T) {
	for lack, keys := range map[string]rig.Keys{
		"since_param":   audit.With(rig.Keys{"since_param": "", "until_param": "", "start_from": ""}),
		"time_path":     audit.With(rig.Keys{"time_path": ""}),
		"time window":   {"url": "http://api.test/"},
		"follows files": {"path": "/nowhere/*.log"},
	} {
		run(t, lack, func(r *rig.Rig) {
			newAPI(r, 1)
			_, err := r.Start(keys).Poller.Verify(r.Context(), engine.VerifyOptions{From: at(-time.Hour), To: at(0)})
			r.WantError(err, "cannot be read", lack)
		})
	}
}

func TestBackfillsOfTheGapsMakeThemEqual(t *testing.T) {
	for name, keys := range sources {
		run(t, name, func(r *rig.Rig) {
			a := newAPI(r, 8)
			s := caughtUp(r, keys)
			a.add("late", -3*time.Hour+time.Minute)
			result := verified(r, s, -8*time.Hour, 0)
			gaps := result.Gaps()
			r.Equal(len(gaps), 2)
			for _, gap := range gaps {
				backfilled(r, s, gap.Start, gap.End, nil)
			}
			r.Equal(verdicts(verified(r, s, -8*time.Hour, 0)), "equal equal equal equal equal equal equal equal")
			r.Equal(len(s.Sink.Lines()), 25)
		})
	}
}

func TestARepairDeliversJustWhatAnExportLacks(t *testing.T) {
	for name, keys := range sources {
		for _, age := range []time.Duration{0, 72 * time.Hour} {
			run(t, fmt.Sprint(name, " after ", age), func(r *rig.Rig) {
				newAPI(r, 6)
				s := caughtUp(r, keys.With(rig.Keys{"id_field": "event_id", "pull_interval": "20m"}))
				r.Sleep(age)
				all := s.Sink.Field("event_id")
				held := slices.Delete(slices.Delete(slices.Clone(all), 11, 13), 2, 3)
				missing, ids := lacking(r, s, -6*time.Hour, 0, held)
				r.Equal(missing, []string{all[2], all[11], all[12]})
				r.Equal(backfilled(r, s, at(-6*time.Hour), at(0), ids).Events, uint64(3))
				r.Equal(s.Sink.Field("event_id")[len(all):], missing)
				r.Equal(verified(r, s, -6*time.Hour, 0).Equal, true)
			})
		}
	}
}

func TestARepairOutlastsACrashAndAnOutage(t *testing.T) {
	run(t, "slow", func(r *rig.Rig) {
		newAPI(r, 30)
		s := r.Start(audit.With(rig.Keys{"start_from": "30h", "rate_limit": "12/m"}))
		r.Sleep(10 * time.Minute)
		missing, ids := lacking(r, s, -30*time.Hour, 0, s.Sink.Field("id")[10:80])
		_, err := s.Poller.AddBackfill(r.Context(), at(-30*time.Hour), at(0), ids)
		r.Must(err)
		r.Sleep(40 * time.Second)
		s.Crash()
		s.Sink.Lose()
		s.Start()
		r.Sleep(5 * time.Minute)
		s.Sink.Heal()
		r.Sleep(time.Hour)
		r.Equal([]any{len(missing), s.Sink.Field("id")[90:]}, []any{20, missing})
	})
}

func TestEventsThatShareAnIDAreRepairedEachUnderItsOwn(t *testing.T) {
	for lost := range 2 {
		run(t, fmt.Sprint(lost), func(r *rig.Rig) {
			a := newAPI(r, 0)
			for n := range 7 {
				a.add(fmt.Sprint("e", min(n, 4)+n/6), -time.Hour, fmt.Sprintf(`,"n":%d`, n)) // the two lie across a page break
			}
			s := caughtUp(r, audit.With(rig.Keys{"id_field": "event_id"}))
			all := s.Sink.Field("event_id")
			r.Equal(distinct(all), 7)
			missing, ids := lacking(r, s, -time.Hour, 0, slices.Delete(slices.Clone(all), 4+lost, 5+lost))
			r.Equal(missing, all[4+lost:5+lost])
			byOwn, _ := lacking(r, s, -time.Hour, 0, slices.Delete(s.Sink.Field("id"), 4+lost, 5+lost))
			r.Equal(byOwn, []string{"e4"})
			backfilled(r, s, at(-time.Hour), at(0), ids)
			r.Equal(s.Sink.Lines()[7:], s.Sink.Lines()[4:6])
		})
	}
}

func TestTheEventsOfChildrenAreVerifiedAndRepaired(t *testing.T) {
	run(t, "listed after their hour", func(r *rig.Rig) {
		newAPI(r, 3)
		r.Serve("blobs.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			listed, _ := time.Parse(time.RFC3339, req.FormValue("t"))
			rig.JSON(fmt.Sprintf(`[{"uid":"in-%s","at":%q}]`, req.URL.Path[1:], listed.Add(-10*time.Minute).Format(time.RFC3339)))(w, req)
		}))
		s := caughtUp(r, audit.With(rig.Keys{
			"each_url": "http://blobs.test/{{.Item.id}}?t={{.Item.t}}", "each_id_path": ".uid", "each_time_path": ".at",
		}))
		r.Equal(verdicts(verified(r, s, -3*time.Hour, -time.Hour)), "equal equal")
		missing, ids := lacking(r, s, -3*time.Hour, -time.Hour, slices.Delete(s.Sink.Lines(), 6, 7))
		r.Equal(missing, []string{"in-e006"})
		backfilled(r, s, at(-3*time.Hour), at(0), ids)
		r.Equal(s.Sink.Field("uid")[9:], missing)
	})
}
