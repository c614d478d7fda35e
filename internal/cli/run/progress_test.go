package run

import (
	"testing"
	"time"

	"http_loader/internal/engine/status"
)

func TestProgress(t *testing.T) {
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	behind := func(hours int) time.Time { return start.Add(-time.Duration(hours) * time.Hour) }
	var m meter
	for _, step := range []struct {
		after  time.Duration
		status status.Status
		want   string
	}{
		{0, status.Status{Phase: status.Fetching, Watermark: behind(24)}, ""},
		{2 * time.Second, status.Status{Phase: status.Fetching, Watermark: behind(24), Records: 50}, "50 records, 25/s"},
		{time.Minute, status.Status{Phase: status.Blocked, Watermark: behind(18), Records: 6000},
			"[##        ] 25%, about 3m left, 6,000 records, 100/s, at Mar 1 06:00 UTC"},
		{2 * time.Minute, status.Status{Phase: status.Waiting, Fault: status.Throttled, NextPoll: behind(-1), Watermark: behind(6), Records: 6000},
			"(throttled) [#######   ] 75%, about 40s left, 6,000 records, 50/s, at Mar 1 18:00 UTC"},
		{3 * time.Minute, status.Status{Phase: status.Waiting, NextPoll: behind(-1), Watermark: start, Records: 9000}, ""},
		{time.Hour, status.Status{Phase: status.Fetching, Records: 9000}, ""},
		{time.Hour + time.Second, status.Status{Phase: status.Fetching, Records: 9001}, "1 record, 1/s"},
	} {
		if got := m.read(step.status, start.Add(step.after), start); got != step.want {
			t.Errorf("after %s: got %q, want %q", step.after, got, step.want)
		}
	}
}
