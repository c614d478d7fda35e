package paged

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/source"
)

// parse takes lines of "key value".
func parse(t *testing.T, lines ...string) (*source.Config, *Kind) {
	t.Helper()
	var in config.Input
	for _, line := range lines {
		key, value, _ := strings.Cut(line, " ")
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	c, err := config.Parse(in, slog.New(slog.DiscardHandler), func() *source.Config { return source.New(new(Kind)) })
	if err != nil {
		t.Fatal(err)
	}
	return c, c.Kind.(*Kind)
}

func TestAPresetSetsThePagingAndTheWindows(t *testing.T) {
	_, okta := parse(t, "preset okta", "base_url https://example.okta.com", "token t")
	if okta.style.Name != "link" || okta.calendar.Retention != 90*24*time.Hour {
		t.Errorf("okta has the style %s and the retention %s", okta.style.Name, okta.calendar.Retention)
	}
	if _, k := parse(t, "preset 1password", "token t", "stream itemusages"); k.calendar.Sweep != 25*time.Hour {
		t.Errorf("1password has the sweep %s", k.calendar.Sweep)
	}
}

func TestAnotherStyleShedsThePresetsOwn(t *testing.T) {
	_, k := parse(t, "preset 1password", "token t", "pagination page", "limit 7")
	if s := k.style; !s.Numbered || s.Alone || s.First != 1 || k.common.Limit != 7 {
		t.Errorf("got %+v with the limit %d", s, k.common.Limit)
	}
	c, k := parse(t, "preset github", "token t", "url https://ghes.test/api/v3/log")
	if c.Windowed || k.style.Name != "link" {
		t.Errorf("got windows %v and the style %s", c.Windowed, k.style.Name)
	}
}
