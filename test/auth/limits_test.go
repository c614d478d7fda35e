package auth

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"http_loader/test/rig"
)

// pages posts the cursor of each reply back at once.
var pages = rig.Keys{
	"url": "http://api.test/events", "body": `{"after": {{default 0 .Response.Body.n}}}`, "pull_interval": "1ms",
	"stop": "{{eq .Response.Body.n 50}}",
}

// nextPage answers pages with the number that follows the request's.
func nextPage(w http.ResponseWriter, r *http.Request) {
	var after int
	_, _ = fmt.Fscanf(r.Body, `{"after": %d}`, &after)
	fmt.Fprintf(w, `{"n": %d}`, after+1)
}

func wantAllPages(r *rig.Rig, s *rig.Source) {
	r.Helper()
	r.Until("the last page", s.Ended)
	var want []string
	for n := range 50 {
		want = append(want, strconv.Itoa(n+1))
	}
	r.Equal(s.Sink.Field("n"), want)
}

func TestHeadroomIsLeftForAnotherClient(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const quota, others = 10, 3 // in each window of 5 s
		var mu sync.Mutex
		used := map[int64]int{}
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			window := time.Now().Unix() / 5
			if used[window]++; used[window]+others >= quota {
				r.Errorf("window %d has run out", window)
			}
			w.Header().Set("X-Rate-Limit-Limit", strconv.Itoa(quota))
			w.Header().Set("X-Rate-Limit-Remaining", strconv.Itoa(quota-used[window])) // the other client comes later
			w.Header().Set("X-Rate-Limit-Reset", strconv.FormatInt(window*5+5, 10))
			nextPage(w, req)
		})
		wantAllPages(r, r.Start(pages.With(rig.Keys{"rate_limit_headroom": "40%"})))
		r.Equal(len(used), 9) // six pages in each
	})
}

func TestRetryAfterIsObeyedAndTheRequestRepeated(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		date := rig.Epoch.Add(time.Minute).Format(http.TimeFormat)
		page := http.HandlerFunc(nextPage)
		r.Serve("api.test", rig.Script(page,
			rig.Reply(429, "", "Retry-After", "3"), rig.Reply(503, "", "Retry-After", "3"), rig.Reply(429, "", "Retry-After", date), page))
		wantAllPages(r, r.Start(pages))
		requests := r.Requests()[1:5]
		for _, request := range requests {
			r.Equal(request.Body, `{"after": 1}`)
		}
		r.Equal(slices.Min(rig.Gaps(requests)) >= 3*time.Second, true)
		r.Equal(requests[3].At >= time.Minute, true)
	})
}

func TestARetryAfterHoldsTheGroupUntilShutdown(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Reply(429, "", "Retry-After", "3600"))
		shared := pages.With(rig.Keys{"rate_limit_group": t.Name()})
		first, second := r.Start(shared.With(rig.Keys{"alias": "a"})), r.Start(shared.With(rig.Keys{"alias": "b"}))
		r.Sleep(59 * time.Minute)
		r.Equal(len(r.Requests()), 1)
		r.WantLog("INFO [b] waiting 1h")
		first.Stop()
		second.Stop()
		r.Equal(time.Since(rig.Epoch), 59*time.Minute)
	})
}

func TestTheBreakerAddsNothingToAnOutage(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Reply(500, "down"))
		s := r.Start(pages)
		backoff := time.Second
		for _, gap := range rig.Gaps(r.Await(9)) {
			r.Equal(gap <= backoff*5/4, true)
			backoff *= 2
		}
		r.ServeFunc("api.test", nextPage)
		wantAllPages(r, s)
		r.Equal(len(r.Logs("ERROR")), 1)
		r.Equal(len(r.Logs("succeed again")), 1)
		r.Equal(r.Logs("circuit breaker"), []string{})
	})
}
