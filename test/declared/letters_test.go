package declared_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/template"
	"http_loader/test/rig"
)

// batched fetches items as /events/a,b,c.
var batched = keys{"each_url": "events/{{range .Item}}{{.id}},{{end}}", "each_batch": "8"}

func itemsIn(path string) []string {
	list, isChild := strings.CutPrefix(path, "/events/")
	if !isChild {
		return nil
	}
	return strings.Split(strings.TrimSuffix(list, ","), ",")
}

// childrenIn is true of the requests for any of some items.
func childrenIn(ids ...string) func(url.Values, string) bool {
	return func(_ url.Values, path string) bool {
		return slices.ContainsFunc(itemsIn(path), func(id string) bool { return slices.Contains(ids, id) })
	}
}

func anyChild(_ url.Values, path string) bool { return itemsIn(path) != nil }

// lettered is an api with an item for each letter of a text, of which the capitals fail.
func lettered(r *rig.Rig, text string, failure http.HandlerFunc) (a *api, good, bad []string) {
	a = newAPI(r)
	for i, id := range strings.Split(text, "") {
		if a.add(id, time.Duration(i-100)*time.Minute); id == strings.ToUpper(id) {
			bad = append(bad, id)
		} else {
			good = append(good, id)
		}
	}
	if failure != nil {
		a.fail(childrenIn(bad...), failure)
	}
	return a, good, bad
}

func count(all []string, one string) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(s string) bool { return s != one }))
}

func queued(s *rig.Source) (ids []string) {
	for _, l := range s.Letters() {
		ids = append(ids, strings.Fields(l.Name)[1])
	}
	return sorted(ids)
}

func wantQueued(r *rig.Rig, s *rig.Source, ids ...string) {
	r.Helper()
	r.Equal(queued(s), sorted(ids))
}

func wantArrived(r *rig.Rig, s *rig.Source, ids ...string) {
	r.Helper()
	r.Equal(sorted(s.Sink.Field("id")), sorted(ids))
}

func TestAChildThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	for place, c := range map[string]struct{ items, limit string }{
		"first": {"Abc", "5"}, "in the middle": {"aBc", "5"}, "last of its page": {"aBcd", "2"}, "alone on its page": {"aBc", "1"},
		"adjacent": {"aBCDe", "9"}, "a whole page": {"abCDef", "2"}, "pages in a row": {"ABCd", "1"}, "scattered": {"AbCdeFgH", "9"},
		"twenty in a row": {"aBCDEFGHIJKLMNOPQRSTUv", "30"},
	} {
		for way, more := range map[string]keys{
			"one by one": children, "side by side": children.With(keys{"concurrency": "4"}),
			"in batches": batched, "in batches side by side": batched.With(keys{"each_batch": "2", "concurrency": "3"}),
		} {
			t.Run(place+" "+way, func(t *testing.T) {
				each(t, map[string]int{"500": 500, "404": 404}, func(r *rig.Rig, status int) {
					a, good, bad := lettered(r, c.items, rig.Reply(status, ""))
					a.latency = 50 * time.Millisecond
					s := r.Start(input(closed, byCursor, more, keys{"limit": c.limit}))
					r.Sleep(time.Minute)
					wantArrived(r, s, good...)
					wantQueued(r, s, bad...)
					r.Equal(len(r.Logs("goes to the dead-letter queue")), len(bad))
					before := s.Poller.Status().Retries
					r.Sleep(3 * time.Minute)
					r.Equal([]any{s.Poller.Status().Retries, s.Poller.Status().Breaker}, []any{before, "closed"})
					a.heal()
					r.Sleep(5 * time.Minute)
					wantAll(r, s, a)
					wantQueued(r, s)
					r.Equal([]int{len(r.Logs("after all")), int(s.Poller.Status().LostRanges)}, []int{len(bad), 0})
				})
			})
		}
	}
}

func TestEachWayToFailLeadsToTheQueue(t *testing.T) {
	type failure struct {
		with   http.HandlerFunc
		keys   keys
		reason string
	}
	each(t, map[string]failure{
		"forbidden":  {rig.Reply(403, ""), nil, "status 403"},
		"malformed":  {rig.JSON(`[{"id":`), nil, "cut off"},
		"too large":  {rig.JSON(`["` + strings.Repeat("x", 2000) + `"]`), keys{"max_response_size": "1K"}, "max_response_size"},
		"reset":      {rig.Reply(500, ""), keys{"error_action": `"reset"`}, "status 500"},
		"retried":    {rig.Reply(500, ""), keys{"error_action": `"retry"`}, "status 500"},
		"no URL":     {nil, keys{"each_url": `{{if ne .Item.id "B"}}events/{{.Item.id}}{{end}}`}, "gives no URL"},
		"other host": {nil, keys{"each_url": `http://{{if eq .Item.id "B"}}no{{end}}api.test/events/{{.Item.id}}`}, "noapi.test"},
	}, func(r *rig.Rig, c failure) {
		lettered(r, "aBc", c.with)
		s := r.Start(input(closed, children, c.keys))
		r.Sleep(time.Minute)
		wantIDs(r, s, "a", "c")
		wantQueued(r, s, "B")
		r.WantLog("WARN", "dead-letter queue", c.reason)
		r.Equal(strings.Contains(s.Letters()[0].Reason, c.reason), true)
	})
}

func TestAChildThatHangsIsComparedAfterOneTimeout(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := threeItems(r)
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/events/b" {
				rig.Hang()(w, req)
			} else {
				a.ServeHTTP(w, req)
			}
		})
		s := r.Start(input(closed, children, keys{"timeout": "30s"}))
		r.Sleep(time.Minute)
		wantIDs(r, s, "a", "c")
		r.Sleep(5 * time.Second)
		wantQueued(r, s, "b")
	})
}

func TestTheNextChildMayComeInALaterPoll(t *testing.T) {
	for _, status := range []int{500, 404} {
		each(t, map[string]keys{"closed": closed, "open": open, "whole list": nil, "windows": closed.With(keys{"window": "20m"})}, func(r *rig.Rig, k keys) {
			a, _, _ := lettered(r, "aB", rig.Reply(status, ""))
			s := r.Start(input(children, k, keys{"pull_interval": "10s"}))
			r.Sleep(2 * time.Hour)
			wantQueued(r, s)
			r.Equal(s.Poller.Status().Watermark.After(rig.Epoch), false)
			if n := count(paths(r), "B"); n > 35 {
				r.Errorf("B was asked for %d times", n)
			}
			a.add("c", 2*time.Hour)
			r.Sleep(time.Minute)
			wantIDs(r, s, "a", "c")
			wantQueued(r, s, "B")
		})
	}
}

func TestAnOutageOfChildrenQueuesNothing(t *testing.T) {
	// The backoff alone makes 20 attempts in an hour, each with a listing if it is refused.
	for name, c := range map[string]struct {
		with http.HandlerFunc
		most int
	}{
		"500": {rig.Reply(500, ""), 65}, "401": {rig.Reply(401, ""), 110}, "404": {rig.Reply(404, ""), 110},
		"login page": {rig.Reply(200, "<html>"), 65}, "throttled": {rig.Reply(429, ""), 30},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, map[string]keys{"one by one": children, "side by side": children.With(keys{"concurrency": "4"}), "in batches": batched}, func(r *rig.Rig, k keys) {
				a := newAPI(r)
				a.latency = 50 * time.Millisecond
				a.fill(200, 10*time.Hour)
				s := r.Start(input(closed, byCursor, k, keys{"limit": "20"}))
				r.Sleep(300 * time.Millisecond)
				a.fail(anyChild, c.with)
				before, mark := len(r.Requests()), s.Poller.Status().Watermark
				r.Sleep(time.Hour)
				r.Log(len(r.Requests())-before, "requests")
				wantBudget(r, before+c.most)
				r.Equal(s.Poller.Status().Watermark, mark)
				a.heal()
				r.Sleep(7 * time.Minute)
				wantAll(r, s, a)
				r.Equal(r.Logs("dead-letter"), []string{})
			})
		})
	}
}

func TestAFailureToSignInQueuesNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.latency = 20 * time.Second
		a.fill(10, time.Hour)
		token := rig.JSON(`{"access_token":"sesame-sesame","expires_in":60}`)
		r.Serve("login.test", rig.Script(token, rig.Reply(500, ""), rig.Reply(401, ""), rig.Reply(500, ""), rig.Reply(500, ""), rig.Reply(401, ""), token))
		s := r.Start(input(closed, children, keys{"oauth2_token_url": "http://login.test/", "oauth2_client_id": "us", "oauth2_client_secret": "not-for-you"}))
		r.Sleep(time.Hour)
		wantAll(r, s, a)
		r.WantLog("ERROR", "login.test")
		r.Equal(r.Logs("dead-letter"), []string{})
	})
}

func TestAQueuedItemKeepsItsScheduleHoweverOftenItIsListed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		lettered(r, "aBc", rig.Reply(500, ""))
		s := r.Start(input(children))
		r.Sleep(10 * time.Second)
		before := s.Poller.Status()
		r.Sleep(3 * day)
		wantQueued(r, s, "B")
		r.Equal(count(paths(r), "B"), 3+13) // after 30 s, twice as long each time, and then daily
		after := s.Poller.Status()
		r.Equal([]uint64{after.Retries, after.Polls}, []uint64{before.Retries, before.Polls + 3*24*60})
	})
}

func TestADroppedLetterIsNotFetchedAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		lettered(r, "aBc", rig.Reply(500, ""))
		s := r.Start(input(children, keys{"pull_interval": "30m"}))
		r.Sleep(10 * time.Second)
		s.ChangeLetters(func(q *deadletter.Queue) error { return q.Remove(r.Context(), q.All()[0].ID) })
		s.Start()
		r.Sleep(3 * day)
		r.Equal(count(paths(r), "B"), 3)
	})
}

func TestALetterStaysUntilItsEventsAreDelivered(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a, _, _ := lettered(r, "aBc", rig.Reply(500, ""))
		s := r.Start(input(closed, children))
		r.Sleep(10 * time.Second)
		a.heal()
		s.Sink.Lose()
		r.Sleep(10 * time.Minute)
		s.Sink.Heal()
		s.Sink.Delay(time.Hour)
		r.Sleep(10 * time.Minute)
		s.Crash()
		wantQueued(r, s, "B")
		s.Sink.Heal()
		s.Start()
		r.Sleep(time.Second)
		wantAll(r, s, a)
		wantQueued(r, s)
	})
}

func TestALetterUsesTheLinkThatTheListGaveLast(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const mended = 30 * time.Hour
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			now, id := int(time.Since(rig.Epoch).Minutes()), req.URL.Path[1:]
			switch {
			case id == "events":
				fmt.Fprintf(w, `{"items":[{"id":"a","link":"/a?at=%d"},{"id":"b","link":"/b?at=%[1]d"}]}`, now)
			case number(req.URL.Query(), "at", 0) < now-5, id == "a" && time.Since(rig.Epoch) < mended:
				w.WriteHeader(http.StatusForbidden)
			default:
				fmt.Fprintf(w, `[{"id":%q}]`, id)
			}
		})
		s := r.Start(input(keys{"each_url": "{{.Item.link}}", "time_path": "", "pull_interval": "10m"}))
		r.Sleep(mended + time.Hour)
		wantIDs(r, s, "b", "a")
		wantQueued(r, s)
	})
}

func TestALetterWhoseLinkHasExpiredIsListedAgainThoughPollsHaveMovedOn(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a, _, _ := lettered(r, "abcdEfg", nil)
		a.after = func(page object) {
			var items []object
			for _, e := range page["items"].([]event) {
				items = append(items, object{"id": e.ID, "at": e.At, "signed": time.Now().Unix()})
			}
			page["items"] = append([]object{}, items...)
		}
		a.fail(func(q url.Values, path string) bool {
			expired := q.Has("signed") && time.Now().Unix()-int64(number(q, "signed", 0)) > 20
			return expired || path == "/events/E" && time.Since(rig.Epoch) < time.Hour
		}, rig.Reply(403, ""))
		s := r.Start(input(closed, style, keys{"limit": "2", "sweep": "0s", "each_url": "events/{{.Item.id}}?signed={{.Item.signed}}"}))
		r.Sleep(time.Hour)
		r.Equal(s.Letters()[0].Tries, 7)
		r.Sleep(10 * time.Minute)
		wantAll(r, s, a)
		wantQueued(r, s)
	})
}

func TestALetterThatOutlivesItsDeliveryRepeatsNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a, _, _ := lettered(r, "aBc", rig.Reply(500, ""))
		s := r.Start(input(closed, children))
		r.Sleep(10 * time.Second)
		letters := s.Letters()
		a.heal()
		r.Sleep(time.Minute)
		s.ChangeLetters(func(q *deadletter.Queue) error { return q.Put(r.Context(), letters...) })
		s.Start()
		r.Sleep(time.Minute)
		wantAll(r, s, a)
		wantQueued(r, s)
	})
}

func TestALetterIsAskedForAsItWasAndHoldsNoSecret(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Secret("key", "sesame-one")
		a, _, _ := lettered(r, "aBc", rig.Reply(500, "no such child for sesame-one"))
		a.after = func(page object) { page["shard"], page["unread"] = time.Now().Unix(), "not worth keeping" }
		s := r.Start(input(closed, keys{
			"url":      "http://api.test/events?key={{secrets.key}}",
			"each_url": "events/{{.Item.id}}?shard={{.Response.Body.shard}}&end={{.Window.End.Unix}}&key={{secrets.key}}",
		}))
		r.Sleep(10 * time.Second)
		l := s.Letters()[0]
		stored := l.Name + l.Reason + string(l.Data)
		r.Equal([]bool{strings.Contains(stored, "sesame"), strings.Contains(stored, "worth")}, []bool{false, false})
		s.Stop()
		r.Secret("key", "sesame-two")
		before := len(r.Requests())
		s.Start()
		r.Equal(r.Requests()[before].URI, fmt.Sprintf("/events/B?shard=%d&end=%[1]d&key=sesame-two", rig.Epoch.Unix()))
	})
}

func TestThePositionHoldsWhileTheQueueIsFull(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		s := r.Start(input(closed, children))
		s.ChangeLetters(func(q *deadletter.Queue) error {
			full := deadletter.New(deadletter.File, nil)
			full.Data = make([]byte, deadletter.MaxBytes)
			return q.Put(r.Context(), full)
		})
		a.add("B", time.Second)
		a.add("c", time.Second)
		a.fail(childrenIn("B"), rig.Reply(500, ""))
		s.Start()
		r.Sleep(time.Hour)
		r.WantLog("ERROR", "status 500", "queue is full")
		r.Equal(s.Poller.Status().Watermark.After(rig.Epoch), false)
		wantBudget(r, 110)
		a.heal()
		r.Sleep(7 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestASinglePollSetsAsideAndThenFails(t *testing.T) {
	each(t, map[string]keys{"one page": nil, "pages": {"limit": "1"}, "batches": batched}, func(r *rig.Rig, k keys) {
		a, good, bad := lettered(r, "aBCDEFg", rig.Reply(404, ""))
		s := r.Source(input(closed, byCursor, children, k))
		r.WantError(s.RunOnce(), "5 of the list's items", "dead-letter queue")
		wantArrived(r, s, good...)
		wantQueued(r, s, bad...)
		a.heal()
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantQueued(r, s)
	})
}

func TestASinglePollEndsWithoutEvidence(t *testing.T) {
	each(t, map[string]string{"the last item": "aB", "every item": "ABCDEFGHIJKLMNOPQRST"}, func(r *rig.Rig, items string) {
		lettered(r, items, rig.Reply(500, ""))
		s := r.Source(input(closed, children))
		r.WantError(s.RunOnce(), "status 500")
		wantQueued(r, s)
		wantBudget(r, 13)
	})
}

func TestARangeGoesOnPastAChildAndLeavesNoLetter(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		s := r.Source(input(closed, children))
		r.Must(s.RunOnce())
		a.fill(3, time.Hour)
		a.fail(childrenIn("e0001"), rig.Reply(500, ""))
		s.Range = &template.Window{Start: rig.Epoch.Add(-time.Hour), End: rig.Epoch}
		r.WantError(s.RunOnce(), "1 of the list's items")
		wantIDs(r, s, "e0000", "e0002")
		wantQueued(r, s)
	})
}
