package coverage

import (
	"errors"
	"fmt"
	"time"

	"http_loader/internal/config"
)

// maxRows is over ten years.
const maxRows = 100_000

// ErrBadRange is wrapped when the rows of a range cannot be given.
var ErrBadRange = errors.New("that range cannot be shown")

// ParseRange reads the ends of a range for Rows. Each is a time, a duration back from now, or empty.
func ParseRange(fromText, toText string) (from, to time.Time, err error) {
	now := time.Now()
	from, err = parseEnd("from", fromText, now)
	if err != nil {
		return from, to, err
	}
	to, err = parseEnd("to", toText, now)
	if err != nil {
		return from, to, err
	}
	return from, to, checkRange(from, to)
}

func parseEnd(name, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	moment, err := config.ParseMoment(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: %s: %w", ErrBadRange, name, err)
	}
	return moment.Time(now), nil
}

func checkRange(from, to time.Time) error {
	switch {
	case from.IsZero():
		return nil
	case to.IsZero():
		to = time.Now()
	case !from.Before(to):
		return fmt.Errorf("%w: it must start before it ends", ErrBadRange)
	}
	if from.Unix() < 0 || to.Sub(from) > maxRows*time.Hour {
		return fmt.Errorf("%w: it is over %d hours long, or starts before 1970; hours are kept for %d days", ErrBadRange, maxRows, keptDays)
	}
	return nil
}
