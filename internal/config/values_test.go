package config_test

import (
	"testing"
	"time"

	"http_loader/internal/config"
)

func TestAMomentThatCouldMeanNowOrLongAgoIsRefused(t *testing.T) {
	for _, text := range []string{"0", "-0", "0001-01-01T00:00:00Z", "0001-01-01"} {
		wantFault(t, []string{someURL, "since_param since", "start_from " + text}, "start_from", "write now, or 1970-01-01T00:00:00Z")
	}
	now := time.Unix(1_800_000_000, 0)
	for text, want := range map[string]int64{"now": now.Unix(), "0s": now.Unix(), "0d": now.Unix(), "1970-01-01T00:00:00Z": 0} {
		moment, err := config.ParseMoment(text)
		wantEqual(t, err, nil)
		wantEqual(t, moment.Time(now).Unix(), want)
	}
}
