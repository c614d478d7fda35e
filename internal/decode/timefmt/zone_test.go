package timefmt

import (
	"testing"
	"time"
)

func inZone(t *testing.T, format, name string) Format {
	t.Helper()
	f, err := New(format)
	if err != nil {
		t.Fatal(err)
	}
	zone, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return f.In(zone)
}

func TestTimesInAZone(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"rfc3339", "2026-01-31 07:00:00", "2026-01-31T12:00:00Z"},
		{"rfc3339", "2026-07-31T08:00:00.5", "2026-07-31T12:00:00.5Z"},
		{"rfc3339", "20260131070000", "2026-01-31T12:00:00Z"},
		{"rfc3339", "2026-01-31", "2026-01-31T05:00:00Z"},
		{"rfc3339", "2026-01-31T12:00:00Z", "2026-01-31T12:00:00Z"},
		{"rfc3339", "2026-01-31 12:00:00 UTC", "2026-01-31T12:00:00Z"},
		{"rfc3339", "2026-01-31 13:00:00 +0100 CET", "2026-01-31T12:00:00Z"},
		{"rfc3339", "1769860800", "2026-01-31T12:00:00Z"},
		{"rfc3339", "2026-11-01 01:30:00", "2026-11-01T05:30:00Z"},
		{"rfc3339", "2026-11-01 01:30:00 EDT", "2026-11-01T05:30:00Z"},
		{"rfc3339", "2026-11-01 01:30:00.25 EST", "2026-11-01T06:30:00.25Z"},
		{"rfc3339", "2026-03-08 02:30:00", "2026-03-08T07:30:00Z"},
		{"rfc3339", "Sat Jan 31 07:00:00 EST 2026", "2026-01-31T12:00:00Z"},
		{"rfc3339", "Fri, 31 Jul 2026 07:00:00 EST", "2026-07-31T12:00:00Z"},
		{"rfc3339", "2026-01-31 07:00:00 PST", ""},
		{"rfc3339_ms", "2026-01-31T12:00:00.000Z", "2026-01-31T12:00:00Z"},
		{"01/02/2006 15:04", "01/31/2026 07:00", "2026-01-31T12:00:00Z"},
		{"%m/%d/%Y %I:%M %p", "07/31/2026 08:00 AM", "2026-07-31T12:00:00Z"},
		{"%F %T %Z", "2026-11-01 01:30:00 EST", "2026-11-01T06:30:00Z"},
		{"%F %T %Z", "2026-11-01 01:30:00 EDT", "2026-11-01T05:30:00Z"},
		{"%F %T %Z", "2026-11-01 01:30:00 UTC", "2026-11-01T01:30:00Z"},
		{"%F %T %Z", "2026-11-01 01:30:00 CET", ""},
		{"2006-01-02 15:04 MST", "2026-07-31 08:00 EDT", "2026-07-31T12:00:00Z"},
		{"2006-01-02 15:04 MST", "2026-07-31 08:00 GMT+3", ""},
		{"%Y-%m-%dT%H:%M:%SZ", "2026-01-31T12:00:00Z", "2026-01-31T12:00:00Z"},
		{"%s", "1769860800", "2026-01-31T12:00:00Z"},
	} {
		if got := read(inZone(t, c.format, "America/New_York"), c.text); got != c.want {
			t.Errorf("%s reads %s as %q, want %q", c.format, c.text, got, c.want)
		}
	}
}

func TestBoundsInAZone(t *testing.T) {
	for _, c := range []struct {
		format, zone, at string
		start, end       any
	}{
		{"%F %T", "America/New_York", "2026-01-31T12:00:00Z", "2026-01-31 07:00:00", "2026-01-31 07:00:00"},
		{"%F %T", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-01 00:30:00", "2026-11-01 01:30:00"},
		{"%F %T", "America/New_York", "2026-11-01T06:30:00Z", "2026-11-01 01:30:00", "2026-11-01 02:30:00"},
		{"%F %T", "America/New_York", "2026-03-08T07:00:00Z", "2026-03-08 03:00:00", "2026-03-08 03:00:00"},
		{"%F %T %Z", "America/New_York", "2026-11-01T06:30:00Z", "2026-11-01 01:30:00 EST", "2026-11-01 01:30:00 EST"},
		{"rfc3339", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-01T01:30:00-04:00", "2026-11-01T01:30:00-04:00"},
		{"%FT%TZ", "America/New_York", "2026-01-31T12:00:00Z", "2026-01-31T12:00:00Z", "2026-01-31T12:00:00Z"},
		{"unix", "America/New_York", "2026-01-31T12:00:00Z", 1769860800, 1769860800},
		{"%F", "America/New_York", "2026-01-31T00:00:00Z", "2026-01-30", "2026-01-31"},
		{"%F", "Asia/Tokyo", "2026-01-31T00:00:00Z", "2026-01-31", "2026-02-01"},
		{"%F %H", "Asia/Kolkata", "2026-01-31T12:00:00Z", "2026-01-31 17", "2026-01-31 18"},
	} {
		f := inZone(t, c.format, c.zone)
		at, _ := time.Parse(time.RFC3339, c.at)
		if start, end := f.WriteStart(at), f.WriteEnd(at); start != c.start || end != c.end {
			t.Errorf("%s in %s writes %s as %v and %v, want %v and %v", c.format, c.zone, c.at, start, end, c.start, c.end)
		}
	}
}

// The server here is the standard library. Havana changes at midnight, and Lord Howe by half an hour.
func TestNoBoundNarrowsARange(t *testing.T) {
	for _, name := range []string{"America/New_York", "Europe/Berlin", "America/Havana", "Australia/Lord_Howe"} {
		for _, layout := range []string{time.DateOnly, "2006-01-02 15", "2006-01-02 15:04:05.000"} {
			f := inZone(t, layout, name)
			_, change := time.Date(2026, 1, 1, 0, 0, 0, 0, f.Zone()).ZoneBounds()
			_, back := change.ZoneBounds()
			for d := -30 * time.Hour; d < 30*time.Hour; d += 10 * time.Minute {
				for _, at := range []time.Time{change.Add(d), back.Add(d)} {
					start, _ := time.ParseInLocation(layout, f.WriteStart(at).(string), f.Zone())
					end, _ := time.ParseInLocation(layout, f.WriteEnd(at).(string), f.Zone())
					if start.After(at) || end.Before(at) || end.Sub(start) > 2*f.Step()+2*time.Hour {
						t.Fatalf("%s in %s writes %s as %s and %s", layout, name, at, start, end)
					}
				}
			}
		}
	}
}

func TestNamesOfZones(t *testing.T) {
	for name, good := range map[string]bool{
		"UTC": true, "GMT": true, "CET": true, "Etc/GMT+5": true, "Asia/Tokyo": true,
		"EST": false, "PST": false, "Local": false, "+01:00": false, "New York": false, "../etc/passwd": false,
	} {
		if _, err := LoadZone(name); (err == nil) != good {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
