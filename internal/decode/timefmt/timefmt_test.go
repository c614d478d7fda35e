package timefmt

import (
	"testing"
	"time"
)

var spellings = map[string][]any{
	"2026-01-31T12:34:56Z": {
		"2026-01-31T12:34:56Z", "2026-01-31t12:34:56z", " 2026-01-31 12:34:56 ", "2026-01-31T13:34:56+01:00", "2026-01-31T13:34:56+0100",
		"2026-01-31 07:34:56-05", "2026-01-31 07:34:56 -05:00", "2026/01/31 12:34:56", "2026-01-31 12:34:56 UTC",
		"2026-01-31 12:34:56 +0000 UTC", "2026-01-31 13:34:56 +0100 CET", "2026-01-31T13:34:56+01:00[Europe/Paris]",
		"2026-01-31T12:34:56Z[UTC]", "20260131T123456Z", "20260131123456", 20260131123456,
		"Sat, 31 Jan 2026 12:34:56 GMT", "Sat, 31 Jan 2026 04:34:56 -0800", "31/Jan/2026:13:34:56 +0100",
		"Sat Jan 31 12:34:56 2026", "Sat Jan 31 12:34:56 UTC 2026", "Sat Jan 31 12:34:56 +0000 2026",
		"Sat Jan 31 2026 13:34:56 GMT+0100 (Central European Standard Time)",
		1769862896, "1769862896", 1.769862896e9, "/Date(1769862896000)/", "/Date(1769862896000+0100)/",
	},
	"2026-01-31T12:34:56.789Z":       {"2026-01-31T12:34:56.789Z", "2026-01-31 12:34:56,789", 1769862896789, 1769862896.789, "1769862896.789"},
	"2026-01-31T12:34:56.789012Z":    {1769862896789012, "2026-01-31T12:34:56.7890120+00:00"},
	"2026-01-31T12:34:56.789012345Z": {1769862896789012345, "1769862896789012345"},
	"2026-01-31T12:34:00Z":           {"2026-01-31T12:34Z", "2026-01-31 12:34", "202601311234"},
	"2026-01-31T00:00:00Z":           {"2026-01-31"},
	"2000-01-01T00:00:00Z":           {946684800, 946684800000},
	"": {
		nil, true, "", "/", "soon", 0, 42, -1769862896, "NaN", "Inf", 1e300, 20260131, []any{1769862896}, "2026-02-30",
		"01/02/2026 10:00", "31.01.2026", "2026-01-31 12:34:56 CST", "2026-01-31 12:34:56 PM",
	},
}

func read(f Format, value any) string {
	t, err := f.Parse(value)
	if err != nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func TestUsualSpellings(t *testing.T) {
	for want, values := range spellings {
		for _, value := range values {
			if got := read(Format{}, value); got != want {
				t.Errorf("%#v gives %q, want %q", value, got, want)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		format string
		value  any
		want   string
	}{
		{"unix", 42, "1970-01-01T00:00:42Z"},
		{"epoch_ms", "1769862896789", "2026-01-31T12:34:56.789Z"},
		{"unix_us", 1769862896789012, "2026-01-31T12:34:56.789012Z"},
		{"unix", "2026-01-31", ""},
		{"02/01/2006 15:04", "01/02/2026 10:00", "2026-02-01T10:00:00Z"},
		{"%m/%d/%Y %I:%M %p", "01/02/2026 10:00 PM", "2026-01-02T22:00:00Z"},
		{"%d.%m.%Y %H:%M %z", "31.01.2026 10:00 +0200", "2026-01-31T08:00:00Z"},
		{"%Y-%m-%dT%H:%M:%S.%L%z", "2026-01-31T10:00:00.25+0200", "2026-01-31T08:00:00.25Z"},
		{"%d.%m.%Y %H:%M:%S.%L %z", "31.01.2026 10:00:00.123456789 +0200", "2026-01-31T08:00:00.123456789Z"},
		{"%Y-%m-%d %H:%M:%S,%f", "2026-01-31 10:00:00,1234567", "2026-01-31T10:00:00.1234567Z"},
		{"%Y-%m-%d %H:%M:%S.%L", "2026-01-31 10:00:00.1234567 or so", ""},
		{"%Y-%m-%d %%L", "2026-01-31 %L", "2026-01-31T00:00:00Z"},
		{"2006-01-02 15:04 MST", "2026-01-31 10:00 GMT", "2026-01-31T10:00:00Z"},
		{"2006-01-02 15:04 MST", "2026-01-31 10:00 CST", ""},
		{"%Y-%m-%d %H:%M %Z", "2026-01-31 10:00 CST", ""},
		{"2006-01-02 15:04 -0700 MST", "2026-01-31 10:00 -0600 CST", "2026-01-31T16:00:00Z"},
	} {
		f, err := New(c.format)
		if got := read(f, c.value); err != nil || got != c.want {
			t.Errorf("%s reads %v as %q (%v), want %q", c.format, c.value, got, err, c.want)
		}
	}
	for _, format := range []string{"YYYY-MM-DD", "15:04:05", "%H:%M", "Jan 2 15:04:05", "%"} {
		if _, err := New(format); err == nil {
			t.Errorf("%s is accepted", format)
		}
	}
}

func TestWriteAndStep(t *testing.T) {
	at := time.Date(2026, 1, 31, 13, 34, 56, 789012345, time.FixedZone("", 3600))
	for format, want := range map[string]struct {
		value any
		step  time.Duration
	}{
		"rfc3339":          {"2026-01-31T12:34:56Z", time.Second},
		"rfc3339_ms":       {"2026-01-31T12:34:56.789Z", time.Millisecond},
		"unix":             {1769862896, time.Second},
		"unix_ns":          {1769862896789012345, time.Millisecond},
		"2006-01-02 15:04": {"2026-01-31 12:34", time.Minute},
		"%F %T.%L":         {"2026-01-31 12:34:56.789", time.Millisecond},
		"%Y%m%d":           {"20260131", 24 * time.Hour},
	} {
		if f, err := New(format); err != nil || f.Write(at) != want.value || f.Step() != want.step {
			t.Errorf("%s gives %v and %s (%v), want %v", format, f.Write(at), f.Step(), err, want)
		}
	}
}

// FuzzParse holds any text that is RFC 3339 to the standard library's reading of it.
func FuzzParse(f *testing.F) {
	for _, values := range spellings {
		for _, value := range values {
			if text, ok := value.(string); ok {
				f.Add(text, "%Y-%m-%d %H:%M:%S")
			}
		}
	}
	f.Fuzz(func(t *testing.T, text, layout string) {
		got, err := Format{}.Parse(text)
		if want, strictErr := time.Parse(time.RFC3339, text); strictErr == nil && (err != nil || !got.Equal(want)) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
		if format, err := New(layout); err == nil {
			_, _ = format.Parse(text)
			format.Step()
		}
	})
}

func TestNamesHaveTheirUsualSpellings(t *testing.T) {
	for name, spellings := range map[string][]string{
		"rfc3339":     {"RFC3339", "iso8601", "ISO-8601"},
		"rfc3339_ms":  {"iso8601_ms", "RFC3339Milli"},
		"rfc3339nano": {"RFC3339Nano", "rfc3339_ns"},
		"unix":        {"epoch", "epoch_second", "unix_seconds"},
		"unix_ms":     {"epoch_millis", "UnixMilli", "unix-milliseconds"},
		"unix_us":     {"epoch_micros"},
		"unix_ns":     {"UnixNano"},
	} {
		for _, spelling := range spellings {
			want, _ := New(name)
			if got, err := New(spelling); err != nil || got != want {
				t.Errorf("%s is not %s: %v", spelling, name, err)
			}
		}
	}
}

func TestAFormatThatWritesAnotherTimeIsRefused(t *testing.T) {
	for format, good := range map[string]bool{
		"%Y-%m-%d %I:%M:%S": false, "2006-01-02T03:04:05Z": false, "%Y-%m-%dT%H:%M:%S-08:00": false, "2006-01-02T15:04:05+01:00": false,
		"2006-01-02T15:05:04Z": false, "%Y-%m-%dT%H:%M:%S+00:00": true, "2006-01-02T15:04:05-07:00": true, "2006-01-02T00:00:00Z": true,
		"%Y-%m-%dT%H:%M:%S.%fZ": true, "%s": true, "2006010215": true, "20060102150405": true, "060102150405": true,
	} {
		if _, err := New(format); (err == nil) != good {
			t.Errorf("%s gives %v", format, err)
		}
	}
}
