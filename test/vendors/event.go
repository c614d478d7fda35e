package vendors

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// An Event is what an API reports, in no vendor's shape.
type Event struct {
	// N numbers the events of a simulator from 1. Add sets it.
	N int
	// Time is when it happened.
	Time time.Time
	// Stored is when it appears in the API. Unset, that is Time.
	Stored time.Time

	id      int       // the N of its first version
	created time.Time // the Time of its first version
	file    int       // the N of the first event in its file
}

// mark stands somewhere in each event, whatever its shape.
func (e Event) mark() string { return "mark-" + strconv.Itoa(e.N) }

var markPattern = regexp.MustCompile(`mark-([0-9]+)`)

// Number returns the N of the event that a record holds, or 0.
func Number(record string) int {
	match := markPattern.FindStringSubmatch(record)
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(match[1]) // the pattern admits only digits
	return n
}

func (e Event) uuid() string {
	return fmt.Sprintf("%08x-51c2-4a6e-8d17-%012x", uint32(e.id)*2654435761, e.id)
}

// long is an id that a float cannot hold.
func (e Event) long() int64 { return 1<<60 + int64(e.id) }

// Layouts of times.
const (
	inSeconds = "2006-01-02T15:04:05Z07:00"
	inMillis  = "2006-01-02T15:04:05.000Z07:00"
	inMicros  = "2006-01-02T15:04:05.000000Z07:00"
	zoneless  = "2006-01-02T15:04:05"
)

type object = map[string]any

// each gives the vendor's shape of every event. The list is never nil.
func each[T any](events []Event, shape func(Event) T) []T {
	list := make([]T, len(events))
	for i, e := range events {
		list[i] = shape(e)
	}
	return list
}

// without leaves out the members that are empty, as many servers do.
func without(o object, names ...string) object {
	for _, name := range names {
		if list, isList := o[name].([]object); o[name] == "" || isList && len(list) == 0 {
			delete(o, name)
		}
	}
	return o
}

// orNull writes an empty text as null.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
