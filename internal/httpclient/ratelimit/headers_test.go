package ratelimit

import (
	"testing"
	"time"

	"http_loader/internal/httpclient/httpx"
)

func TestThrottling(t *testing.T) {
	now := time.Unix(1_800_000_000, 0) // 2027-01-15T08:00:00Z
	for _, tc := range []struct {
		status    int
		header    string
		throttled bool
		wait      time.Duration
	}{
		{429, "", true, 0},
		{403, "", false, 0},
		{503, "Retry-After: 3", true, 3 * time.Second},
		{400, "Retry-After: 0.25", true, 250 * time.Millisecond},
		{500, "Retry-After: 3", false, 3 * time.Second},
		{429, "Retry-After: Fri, 15 Jan 2027 08:01:00 GMT", true, time.Minute},
		{429, "Retry-After: Fri, 15 Jan 2027 07:00:10 GMT\nDate: Fri, 15 Jan 2027 07:00:00 GMT", true, 10 * time.Second},
		{429, "Retry-After: Fri, 15 Jan 2027 07:00:00 GMT", true, 0},
		{429, "Retry-After: Friday, 15-Jan-27 08:01:00 GMT", true, time.Minute},
		{429, "Retry-After: Fri, 15 Jan 2027 09:01:00 +0100", true, time.Minute},
		{429, "Retry-After: Fri, 15 Jan 2027 08:01:00 UTC", true, time.Minute},
		{429, "X-RateLimit-Reset: 2027-01-15 08:01:00", true, time.Minute},
		{429, "Retry-After: 9999999", true, 24 * time.Hour},
		{429, "Retry-After: 1e300", true, 24 * time.Hour},
		{429, "Retry-After: NaN", true, 0},
		{429, "Retry-After: -5", true, 0},
		{429, "Retry-After: soon\nX-RateLimit-Reset: 7", true, 7 * time.Second},
		{429, "Retry-After: 2\nX-RateLimit-Reset: 1800003000", true, 2 * time.Second},
		{403, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1800000030", true, 30 * time.Second},
		{403, "X-RateLimit-Remaining: 12\nX-RateLimit-Reset: 1800000030", false, 0},
		{403, "X-RateLimit-Reset: 1800000030", false, 0},
		{200, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 30", false, 0},
		{429, "X-Rate-Limit-Reset: 1800000030", true, 30 * time.Second},
		{429, "RateLimit-Reset: 1.5", true, 1500 * time.Millisecond},
		{429, "X-RateLimit-Reset: 1800000000000250", true, 250 * time.Microsecond},
		{429, "X-RateLimit-Reset: 2027-01-15T08:02Z", true, 2 * time.Minute},
		{429, "X-RateLimit-Reset: 2027-01-15T09:00:05+01:00", true, 5 * time.Second},
		{429, "X-Ratelimit-Retryafter: 1800000009", true, 9 * time.Second},
		{429, "X-RateLimit-Reset-Requests: 6m0s", true, 6 * time.Minute},
		{400, "X-RateLimit-Requests-Remaining: 0\nX-RateLimit-Requests-Reset: 1800000004500\n" +
			"X-RateLimit-Complexity-Remaining: 9\nX-RateLimit-Complexity-Reset: 1800003000000", true, 4500 * time.Millisecond},
		{403, `RateLimit: "minute";r=0;t=30, "day";r=9;t=800`, true, 30 * time.Second},
		{503, "RateLimit: limit=10, remaining=0, reset=5", true, 5 * time.Second},
	} {
		header, err := httpx.ParseHeader(tc.header)
		if err != nil {
			t.Fatal(err)
		}
		throttled, wait := Throttled(tc.status, header), ServerWait(tc.status, header, now)
		if throttled != tc.throttled || wait != tc.wait {
			t.Errorf("%q: got throttled %v for %s, want %v for %s", tc.header, throttled, wait, tc.throttled, tc.wait)
		}
	}
}
