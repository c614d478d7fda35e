// Package sseformat reads server-sent events, as the WHATWG's HTML standard has them.
package sseformat

import (
	"bytes"
	"strconv"
	"time"

	"http_loader/internal/decode/format"
)

// MediaType is that of an event stream.
const MediaType = "text/event-stream"

// longestRetry bounds what a server can ask for.
const longestRetry = time.Hour

// A Framer is a format.Framer. Its zero value is ready for a body.
type Framer struct {
	// Retry is the time to wait before reconnecting, if the server has named one.
	Retry time.Duration

	lines      format.LineBuffer
	event      format.Frame
	data       []byte // each line with its LF
	started    bool
	afterCR    bool // an LF that comes next is of the same line end
	recognised bool
}

// Add implements format.Framer.
func (f *Framer) Add(data []byte) { f.lines.Add(data) }

// Held implements format.Framer.
func (f *Framer) Held() int { return len(f.data) + len(f.lines.Rest()) }

// Recognised implements format.Framer.
func (f *Framer) Recognised() bool { return f.recognised }

// Next implements format.Framer.
func (f *Framer) Next() (format.Frame, bool) {
	for {
		line, whole := f.line()
		switch {
		case !whole:
			return format.Frame{}, false
		case len(line) > 0:
			f.field(line)
		case len(f.data) > 0 || f.event.HasID:
			return f.dispatch(), true
		default:
			f.event.Name = ""
		}
	}
}

// line takes the next line, without its end.
func (f *Framer) line() (line []byte, whole bool) {
	if rest := f.lines.Rest(); f.afterCR && len(rest) > 0 {
		if rest[0] == '\n' {
			f.lines.Take(1)
		}
		f.afterCR = false
	}
	line, whole = f.lines.Line(indexLineEnd)
	if !whole {
		return nil, false
	}
	if !f.started {
		line, f.started = bytes.TrimPrefix(line, []byte(format.ByteOrderMark)), true
	}
	f.afterCR = line[len(line)-1] == '\r'
	return line[:len(line)-1], true
}

func indexLineEnd(text []byte) int { return bytes.IndexAny(text, "\r\n") }

func (f *Framer) field(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "": // a comment
	case "data":
		f.data = append(append(f.data, value...), '\n')
	case "event":
		f.event.Name = string(value)
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			f.event.ID, f.event.HasID = string(value), true
		}
	case "retry":
		if millis, err := strconv.ParseUint(string(value), 10, 64); err == nil {
			f.Retry = time.Duration(max(1, min(millis, uint64(longestRetry.Milliseconds())))) * time.Millisecond
		}
	default:
		return
	}
	f.recognised = true
}

func (f *Framer) dispatch() format.Frame {
	event := f.event
	if len(f.data) > 0 {
		event.Data = f.data[:len(f.data)-1]
	}
	f.event, f.data = format.Frame{}, nil
	return event
}
