package httpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/ratelimit"
)

// obey answers as the query says: after a delay, with a status and headers, and cut off or not.
func obey(w http.ResponseWriter, r *http.Request) {
	delay, _ := time.ParseDuration(r.FormValue("delay"))
	time.Sleep(delay)
	header, _ := httpx.ParseHeader(r.FormValue("header"))
	maps.Copy(w.Header(), header)
	if r.FormValue("cut") != "" {
		w.Header().Set("Content-Length", "10")
	}
	if status, err := strconv.Atoi(r.FormValue("status")); err == nil {
		w.WriteHeader(status)
	}
}

func (f *fixture) answeredWith(status int, header string) {
	f.t.Helper()
	f.expect(f.request(fmt.Sprintf("/?status=%d&header=%s", status, url.QueryEscape(header)), ""), status, "")
}

// neighbour starts another input on f's network.
func (f *fixture) neighbour(keys ...string) *fixture {
	other := newFixture(f.t, f.Home.String())
	other.Dial = f.Dial
	return other.configure(keys...).start()
}

func took(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start).Round(time.Millisecond)
}

func TestTheRateSpacesRequestsOutsideTheTimeout(t *testing.T) {
	for rate, gap := range map[string]time.Duration{"4": 250 * time.Millisecond, "0.5": 2 * time.Second, "50/m": 1200 * time.Millisecond, "5/10s": 2 * time.Second, "0": 0} {
		inMemory(t, obey, func(t *testing.T, f *fixture) {
			f.configure("rate_limit", rate, "timeout", "100ms").start()
			equal(t, "nine requests at "+rate, took(func() { together(9, func() { f.get("/", "") }) }), 8*gap)
			equal(t, "throttled", f.Status().Throttled.Round(time.Millisecond), 8*gap)
			equal(t, "a download from elsewhere", took(func() { f.get("http://files.test/", "") }), 0)
			equal(t, "a slow answer", took(func() { _ = f.fails(f.request("/?delay=1s", ""), "timeout") }), gap+100*time.Millisecond)
		})
	}
}

func TestAGroupSharesTheLowestRate(t *testing.T) {
	inMemory(t, obey, func(t *testing.T, f *fixture) {
		f.configure("rate_limit_group", t.Name(), "rate_limit", "10").start()
		slow := f.neighbour("rate_limit_group", t.Name(), "rate_limit", "1")
		equal(t, "both", took(func() { together(3, func() { f.get("/", ""); slow.get("/", "") }) }), 5*time.Second)
		slow.Close()
		equal(t, "the one that is left", took(func() { together(3, func() { f.get("/", "") }) }), 300*time.Millisecond)
	})
}

func TestOneInputsAnswerHoldsItsGroup(t *testing.T) {
	for _, tc := range []struct {
		status           int
		header, headroom string
		want             time.Duration
	}{
		{429, "Retry-After: 30", "0", 30 * time.Second},
		{429, "Retry-After: 2\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 3000", "0", 2 * time.Second},
		{429, "Retry-After: 99999999", "0", ratelimit.MaxWait},
		{429, "", "0", time.Second},
		{403, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 946684845", "0", 45 * time.Second},
		{403, "X-RateLimit-Remaining: 9\nX-RateLimit-Reset: 946684845", "0", 0},
		{200, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", "0", 7 * time.Second},
		{200, "X-RateLimit-Remaining: 1\nX-RateLimit-Reset: 7", "0", 0},
		{200, "X-RateLimit-Remaining: -1\nX-RateLimit-Reset: 7", "0", 0},
		{200, "X-RateLimit-Remaining: 5\nX-RateLimit-Reset: 7", "5", 7 * time.Second},
		{200, "X-Rate-Limit-Limit: 60\nX-Rate-Limit-Remaining: 12\nX-Rate-Limit-Reset: 946684820", "20%", 20 * time.Second},
		{200, "X-Rate-Limit-Limit: 60\nX-Rate-Limit-Remaining: 13\nX-Rate-Limit-Reset: 946684820", "20%", 0},
		{200, "X-Ratelimit-Limit: 100\nX-Ratelimit-Remaining: 3", "10%", 5 * time.Second},
		{200, `RateLimit: "minute";r=50;t=30, "day";r=2;t=800`, "2", 800 * time.Second},
	} {
		inMemory(t, obey, func(t *testing.T, f *fixture) {
			f.configure("rate_limit_group", t.Name(), "rate_limit_headroom", tc.headroom).start().answeredWith(tc.status, tc.header)
			equal(t, "an outsider's wait", took(func() { f.neighbour().get("/", "") }), 0)
			sharer := f.neighbour("rate_limit_group", t.Name())
			equal(t, "the wait after "+tc.header, took(func() { sharer.get("/", "") }), tc.want)
			equal(t, "logged", strings.Contains(sharer.logged.String(), "waiting"), tc.want >= time.Minute)
		})
	}
}

func TestThrottlingFoundInABodyHoldsRequestsUntilCancelled(t *testing.T) {
	inMemory(t, obey, func(t *testing.T, f *fixture) {
		f.configure().start().Throttle(http.Header{"X-Ratelimit-Reset": {"3600"}})
		ctx, cancel := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				_, _, err := f.fetch(ctx, f.request("/", ""))
				equal(t, "cancelled", errors.Is(err, context.Canceled), true)
			})
		}
		time.Sleep(time.Minute)
		equal(t, "status while waiting", f.Status(), Status{"closed", time.Minute})
		cancel()
		equal(t, "ending took", took(wg.Wait), 0)
		equal(t, "the rest of the wait", took(func() { f.get("/", "") }), 59*time.Minute)
	})
}

func TestRequestsInFlightCountAgainstTheHeadroom(t *testing.T) {
	var mu sync.Mutex
	used, most := map[int64]int{}, 0
	inMemory(t, func(w http.ResponseWriter, _ *http.Request) {
		window := time.Now().Unix() / 60
		mu.Lock()
		used[window]++
		n := used[window]
		most = max(most, n)
		mu.Unlock()
		time.Sleep(time.Duration(100-n*7%50) * time.Millisecond) // so that answers overtake each other
		w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(20-n))
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(window*60+60, 10))
	}, func(t *testing.T, f *fixture) {
		f.configure("rate_limit_headroom", "5").start()
		together(90, func() { f.get("/", "") })
		equal(t, "most requests in a window", most, 15)
		equal(t, "windows", len(used), 6)
	})
}

func TestTheBreakerOpensTriesOnceAndCloses(t *testing.T) {
	inMemory(t, obey, func(t *testing.T, f *fixture) {
		f.configure("timeout", "5s").start()
		f.answeredWith(500, "")
		f.answeredWith(401, "")
		_ = f.fails(f.request("/?cut=1", ""), "cut off")
		f.answeredWith(429, "") // neither a failure nor the end of a run
		_ = f.fails(f.request("/?delay=6s", ""), "timeout")
		equal(t, "after four failures", f.Status().Breaker, "closed")
		f.answeredWith(502, "")
		equal(t, "after five", f.Status().Breaker, "open")

		time.Sleep(3 * time.Second)
		wait := AskedWait(f.fails(f.request("/", ""), "circuit breaker is open"))
		equal(t, "time left", wait, 7*time.Second)
		time.Sleep(wait)
		equal(t, "after the wait", f.Status().Breaker, "half-open")
		f.answeredWith(500, "")
		time.Sleep(AskedWait(f.fails(f.request("/", ""), "circuit breaker is open")))

		go f.get("/?delay=1s", "")
		synctest.Wait()
		equal(t, "the wait for the trial", took(func() { together(4, func() { f.get("/", "") }) }), time.Second)
		equal(t, "after a good trial", f.Status().Breaker, "closed")
	})
}

func TestWhatLeavesTheBreakerClosed(t *testing.T) {
	inMemory(t, obey, func(t *testing.T, f *fixture) {
		f.configure().start()
		together(16, func() { f.expect(f.request("/?status=500&delay=1s", ""), 500, "") })
		for range 10 {
			f.answeredWith(404, "")
			f.answeredWith(500, "")
		}
		equal(t, "state", f.Status().Breaker, "closed")
	})
}

func TestAQuotaUnderTheAPIsOwnNames(t *testing.T) {
	const names, low = "x-quota-left, X-Quota-Renewal, X-Quota-Size", "X-Quota-Left: 9\nX-Quota-Renewal: 40\nX-Quota-Size: 100"
	for want, keys := range map[time.Duration][]string{
		0:                {"rate_limit_headroom", "10"},
		40 * time.Second: {"rate_limit_headroom", "10%", "rate_limit_headers", names},
		5 * time.Second:  {"rate_limit_headroom", "10", "rate_limit_headers", "X-Quota-Left"},
	} {
		inMemory(t, obey, func(t *testing.T, f *fixture) {
			f.configure(keys...).start().answeredWith(http.StatusOK, low)
			equal(t, fmt.Sprint("the wait with ", keys), took(func() { f.get("/", "") }), want)
		})
	}

	f := newFixture(t, serve(t, obey)).configure("rate_limit_headers", names).start()
	resp, err := f.Do(t.Context(), f.request("/?status=403&header="+url.QueryEscape("X-Quota-Left: 0\nX-Quota-Renewal: 40"), ""))
	must(t, err)
	defer resp.Body.Close()
	equal(t, "the wait that a 403 asks for", ratelimit.ServerWait(resp.StatusCode, resp.Header, time.Now()), 40*time.Second)
}
