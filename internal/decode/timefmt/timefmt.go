// Package timefmt reads times as APIs write them, and writes them as APIs want them.
package timefmt

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	strftime "github.com/itchyny/timefmt-go"
)

// A Format is one way to write a time. The zero Format writes RFC 3339 in UTC, and reads all usual spellings.
type Format struct {
	epoch  time.Duration // the unit of a count from 1970, else 0
	layout string        // Go's, or with a % strftime's
	marker marker
	zone   *time.Location // nil for UTC
}

var named = map[string]Format{
	"rfc3339":   {},
	"rfc3339ms": {layout: "2006-01-02T15:04:05.000Z07:00"},
	"rfc3339us": {layout: "2006-01-02T15:04:05.000000Z07:00"},
	"rfc3339ns": {layout: time.RFC3339Nano},
	"unix":      {epoch: time.Second},
	"unixs":     {epoch: time.Second},
	"unixms":    {epoch: time.Millisecond},
	"unixus":    {epoch: time.Microsecond},
	"unixns":    {epoch: time.Nanosecond},
}

// nameSpelling turns the usual spellings of a name, such as epoch_millis, into its key in named.
var nameSpelling = strings.NewReplacer(
	"_", "", "-", "", "epoch", "unix", "iso8601", "rfc3339", "iso-8601", "rfc3339", "iso_8601", "rfc3339",
	"milliseconds", "ms", "millis", "ms", "milli", "ms", "microseconds", "us", "micros", "us", "micro", "us",
	"nanoseconds", "ns", "nanos", "ns", "nano", "ns", "seconds", "s", "second", "s",
)

// sample differs from its own truncation in every field.
var sample = time.Date(2021, 11, 23, 17, 48, 39, 123456789, time.UTC)

// New returns the Format for a name, a Go layout or a strftime pattern.
func New(text string) (Format, error) {
	if f, ok := named[nameSpelling.Replace(strings.ToLower(text))]; ok {
		return f, nil
	}
	f := Format{layout: text}
	f.marker = f.findMarker()
	back, err := f.Parse(f.Write(sample))
	if err != nil || back.Sub(sample).Abs() > 24*time.Hour {
		return f, fmt.Errorf("%q is not a format with a year, month and day; use rfc3339, rfc3339_ms, unix, unix_ms, unix_us, unix_ns, "+
			"a Go layout such as 2006-01-02 15:04:05, or a pattern such as %%Y-%%m-%%d %%H:%%M:%%S.%%f", text)
	}
	if usual, err := (Format{}).Parse(f.Write(sample)); err == nil && strings.Contains(text, ":") {
		back = usual // as a server reads it, to whom a literal +08:00 is an offset
	}
	if !back.Truncate(f.Step()).Equal(sample.Truncate(f.Step())) {
		return f, fmt.Errorf("%q writes %s as %q, which is another time; it needs a 24-hour clock or AM and PM, and no fixed offset",
			text, sample.Format(time.RFC3339), f.Write(sample))
	}
	return f, nil
}

// Write returns t in the format's zone as a JSON value: an int for an epoch, else a string. The bounds of a
// range need WriteStart and WriteEnd.
func (f Format) Write(t time.Time) any { return f.write(t.In(f.Zone())) }

// write is Write for a time in its own zone.
func (f Format) write(t time.Time) any {
	switch {
	case f.epoch != 0:
		return int(t.UnixNano() / int64(f.epoch))
	case f.layout == "":
		return t.Format(time.RFC3339)
	case strings.Contains(f.layout, "%"):
		return strftime.Format(t, withFraction(f.layout, t.Format(".000")[1:]))
	}
	return t.Format(f.layout)
}

// Step returns the smallest difference in time that Write shows, but at least a millisecond: few
// servers compare more finely.
func (f Format) Step() time.Duration {
	day := sample.Truncate(24 * time.Hour)
	for _, step := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour} {
		if f.write(day) != f.write(day.Add(step)) {
			return step
		}
	}
	return 24 * time.Hour
}

var errNoTime = errors.New("it is not a time")

// Parse reads a JSON value. A time without a zone is in the format's.
func (f Format) Parse(value any) (time.Time, error) {
	var text string
	switch value := value.(type) {
	case string:
		text = strings.TrimSpace(value)
	case int:
		text = strconv.Itoa(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return time.Time{}, errNoTime
	}
	switch {
	case f.epoch != 0:
		return parseEpoch(text, f.epoch)
	case f.layout == "":
		return f.parseUsual(text)
	}
	t, err := f.parseLayout(text)
	switch {
	case err != nil || f.marker == offsetMarker:
		return t, err
	case f.marker == abbreviationMarker:
		abbreviation, _ := t.Zone()
		return f.fromAbbreviated(wallClock(t), abbreviation)
	}
	return f.fromWallClock(t), nil
}

func (f Format) parseLayout(text string) (time.Time, error) {
	if strings.Contains(f.layout, "%") {
		return parsePattern(text, withFraction(f.layout, "%f"))
	}
	return time.ParseInLocation(f.layout, text, time.UTC)
}

// withFraction replaces Fluent Bit's %L, which the library does not know.
func withFraction(pattern, fraction string) string {
	if !strings.Contains(pattern, "%L") {
		return pattern
	}
	parts := strings.Split(pattern, "%%")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "%L", fraction)
	}
	return strings.Join(parts, "%%")
}

// belowMicroseconds matches a fraction of a second with more digits than the library reads.
var belowMicroseconds = regexp.MustCompile(`[.,:]\d{6}(\d+)`)

func parsePattern(text, pattern string) (time.Time, error) {
	t, err := strftime.ParseInLocation(text, pattern, time.UTC)
	if err == nil || !strings.Contains(pattern, "%f") {
		return t, err
	}
	at := belowMicroseconds.FindStringSubmatchIndex(text)
	if at == nil {
		return t, err
	}
	nanoseconds, _ := strconv.Atoi((text[at[2]:at[3]] + "00")[:3]) // the pattern admits only digits
	t, err = strftime.ParseInLocation(text[:at[2]]+text[at[3]:], pattern, time.UTC)
	return t.Add(time.Duration(nanoseconds)), err
}

// usual are the spellings that leave no doubt. Each also takes a fraction after the seconds.
var usual = []string{
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04:05Z07", time.RFC3339,
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04", time.DateOnly,
	"20060102T150405Z0700", "20060102T150405",
	"Mon, _2 Jan 2006 15:04:05Z0700", "_2 Jan 2006 15:04:05Z0700", "02/Jan/2006:15:04:05Z0700",
	"Mon, _2 Jan 2006 15:04:05", "_2 Jan 2006 15:04:05", "02/Jan/2006:15:04:05",
	time.ANSIC, "Mon Jan _2 15:04:05Z0700 2006", "Mon Jan _2 2006 15:04:05Z0700", "Mon Jan _2 2006 15:04:05",
}

var (
	// zoneName matches the name with which Go, Java and JavaScript follow an offset.
	zoneName = regexp.MustCompile(`([+-]\d\d:?\d\d|\dZ)( [A-Z]{3,5}|\[[^]]+\]| \([^)]+\))$`)
	// abbreviated matches a time of day and the abbreviation of its zone.
	abbreviated = regexp.MustCompile(`(:\d\d(?:[.,]\d+)?) ?([A-Z]{3,5})\b`)
	// dotNet matches /Date(ms)/. The offset that it may have says only where it was written.
	dotNet = regexp.MustCompile(`^/Date\((\d+)([+-]\d{4})?\)/$`)

	zoneSpelling = strings.NewReplacer(" GMT+", "+", " GMT-", "-", " UTC", "Z", " GMT", "Z", "UTC", "Z", " Z", "Z", " +", "+", " -", "-")
)

func (f Format) parseUsual(text string) (time.Time, error) {
	const dateLength = len(time.DateOnly)
	if len(text) > dateLength && text[dateLength] == 'T' {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t, nil
		}
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return f.parseNumber(text)
	}
	if strings.HasPrefix(text, "/") {
		return parseEpoch(dotNet.ReplaceAllString(text, "$1"), time.Millisecond)
	}
	text = strings.ToUpper(text)
	if text != "" && (text[len(text)-1] < '0' || text[len(text)-1] > '9') {
		text = zoneName.ReplaceAllString(text, "$1")
	}
	text = zoneSpelling.Replace(text)
	var abbreviation string
	if f.zone != nil {
		text, abbreviation = cutAbbreviation(text)
	}
	if len(text) >= dateLength && (text[4] == '-' || text[4] == '/') && text[7] == text[4] {
		date := strings.ReplaceAll(text[:dateLength], "/", "-")
		text = text[dateLength:]
		if text != "" {
			text = "T" + strings.TrimLeft(text, " T")
		}
		text = date + text
	}
	for _, layout := range usual {
		switch t, err := time.Parse(layout, text); {
		case err != nil:
		case strings.Contains(layout, "Z07"):
			return t, nil
		case abbreviation != "":
			return f.fromAbbreviated(t, abbreviation)
		default:
			return f.fromWallClock(t), nil
		}
	}
	return time.Time{}, errNoTime
}

func cutAbbreviation(text string) (rest, abbreviation string) {
	at := abbreviated.FindStringSubmatchIndex(text)
	if at == nil {
		return text, ""
	}
	return text[:at[3]] + text[at[5]:], text[at[4]:at[5]]
}

// parseNumber tells the unit by the size: every unit gives a time from 1973 on. A date in this century
// that is written without separators would be taken for one in 1976, or centuries ahead.
func (f Format) parseNumber(text string) (time.Time, error) {
	whole, _, _ := strings.Cut(text, ".")
	for _, layout := range []string{"200601021504", "20060102150405"} {
		if len(whole) == len(layout) && strings.HasPrefix(whole, "20") {
			wall, err := time.Parse(layout, text)
			return f.fromWallClock(wall), err
		}
	}
	n, _ := strconv.ParseFloat(text, 64) // the caller has checked it
	for unit, below := time.Second, 1e11; unit > 0 && n >= 1e8; unit, below = unit/1000, below*1000 {
		if n < below {
			return parseEpoch(text, unit)
		}
	}
	return time.Time{}, errNoTime
}

func parseEpoch(text string, unit time.Duration) (time.Time, error) {
	perSecond := int64(time.Second / unit)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(n/perSecond, n%perSecond*int64(unit)), nil
	}
	n, err := strconv.ParseFloat(text, 64)
	micros := math.Round(n * float64(unit) / float64(time.Microsecond)) // a float holds no more of today's times
	if err != nil || !(math.Abs(micros) < 1<<62) {
		return time.Time{}, errNoTime
	}
	return time.UnixMicro(int64(micros)), nil
}
