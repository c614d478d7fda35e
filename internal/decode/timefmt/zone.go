package timefmt

import (
	"fmt"
	"regexp"
	"time"
	_ "time/tzdata" // Fluent Bit's images have no zone files
)

// LoadZone returns the zone with an IANA name. It refuses the likes of EST, which is in the database, but
// without the daylight saving that whoever writes it expects.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err == nil && zone != time.Local {
		abbreviation, offset := sample.In(zone).Zone()
		summer, _ := sample.AddDate(0, 6, 0).In(zone).Zone()
		if offset == 0 || abbreviation != name || summer != name {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.60q is not the name of a region's time zone, such as America/New_York or Europe/Berlin, "+
		"nor of a fixed one, such as UTC or Etc/GMT+5 (five hours behind UTC)", name)
}

// A marker is how a layout shows the zone of a time.
type marker int

const (
	offsetMarker marker = iota // or the text is a count of seconds
	abbreviationMarker
	utcMarker // as constant text
	noMarker
)

var saysUTC = regexp.MustCompile(`\d ?Z\b|UTC|GMT|\+00:?00`)

// findMarker goes by what the layout writes for one wall clock in several zones.
func (f Format) findMarker() marker {
	written := func(abbreviation string, offset time.Duration) string {
		return fmt.Sprint(f.write(sample.Add(-offset).In(time.FixedZone(abbreviation, int(offset.Seconds())))))
	}
	switch text := written("AAA", time.Hour); {
	case text != written("AAA", 2*time.Hour):
		return offsetMarker
	case text != written("BBB", time.Hour):
		return abbreviationMarker
	case saysUTC.MatchString(text):
		return utcMarker
	}
	return noMarker
}

// In returns the format for times in a zone. One that spells out UTC stays there.
func (f Format) In(zone *time.Location) Format {
	if f.marker != utcMarker {
		f.zone = zone
	}
	return f
}

// Zone returns the zone in which times are written, and read if they name none.
func (f Format) Zone() *time.Location {
	if f.zone == nil {
		return time.UTC
	}
	return f.zone
}

// wallClock returns the date and time of day that t shows, as a time in UTC.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offsetOf(t)) }

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// instants returns what a wall clock may mean in a zone. They differ when a change of the offset repeats or
// skips it: one is by the old offset, the other by the new.
func instants(wall time.Time, zone *time.Location) (byOld, byNew time.Time) {
	const day = 24 * time.Hour // more than any offset
	old, changed := offsetOf(wall.Add(-day).In(zone)), offsetOf(wall.Add(day).In(zone))
	byOld, byNew = wall.Add(-old).In(zone), wall.Add(-changed).In(zone)
	switch oldHolds, newHolds := offsetOf(byOld) == old, offsetOf(byNew) == changed; {
	case oldHolds == newHolds:
		return byOld, byNew
	case oldHolds:
		return byOld, byOld
	}
	return byNew, byNew
}

// fromWallClock takes a time that is repeated for the first of the two.
func (f Format) fromWallClock(wall time.Time) time.Time {
	if f.zone == nil {
		return wall
	}
	t, _ := instants(wall, f.zone)
	return t
}

// fromAbbreviated knows only the abbreviations of the format's zone, as one such as CST names several.
func (f Format) fromAbbreviated(wall time.Time, abbreviation string) (time.Time, error) {
	if abbreviation == "UTC" || abbreviation == "GMT" || abbreviation == "Z" {
		return wall, nil
	}
	const layout = "2006-01-02 15:04:05.999999999 "
	t, err := time.ParseInLocation(layout+"MST", wall.Format(layout)+abbreviation, f.Zone())
	if err != nil || t.Location() != f.Zone() {
		return time.Time{}, fmt.Errorf("%s is not an abbreviation of the time zone %s", abbreviation, f.Zone())
	}
	return t, nil
}

// WriteStart writes the start of a range, so that a server cannot read it as later than t.
func (f Format) WriteStart(t time.Time) any { return f.writeBound(t, -f.Step()) }

// WriteEnd writes the end of a range, so that a server cannot read it as earlier than t.
func (f Format) WriteEnd(t time.Time) any { return f.writeBound(t, f.Step()) }

// writeBound moves t outwards, in the direction of step, to a wall clock that the format can show and
// that has no meaning inside the range.
func (f Format) writeBound(t time.Time, step time.Duration) any {
	if f.zone == nil || f.epoch != 0 {
		return f.Write(t)
	}
	shown := time.FixedZone(t.In(f.zone).Zone())
	read := shown
	if f.marker == noMarker {
		read = f.zone
	}
	inside := func(meant time.Time) bool { return step > 0 && meant.Before(t) || step < 0 && meant.After(t) }
	wall := wallClock(t.In(shown)).Truncate(step.Abs())
	for {
		byOld, byNew := instants(wall, read)
		if !inside(byOld) && !inside(byNew) {
			return f.write(wall.Add(-offsetOf(t.In(shown))).In(shown))
		}
		move := max(step.Abs(), byNew.Sub(byOld).Abs().Truncate(step.Abs()))
		if step < 0 {
			move = -move
		}
		wall = wall.Add(move)
	}
}
