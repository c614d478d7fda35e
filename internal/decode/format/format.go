// Package format is the contract between decode and the formats that it reads, and what those share.
//
// A format rewrites its text as JSON, which decode then reads like any other body. So records, ids and
// paging mean the same in all formats.
package format

import (
	"fmt"
	"io"
)

// A Format is a way in which events are written.
type Format interface {
	// Detect reports whether format: auto reads a text in this format. An error page must not pass for
	// events, or for a table without any, so a response needs some evidence.
	Detect(Sample) bool
	// Open says how to read a text that is in this format.
	Open(Sample) (Decoder, error)
}

// A Decoder says how one text is read. A file with Rows is read in pieces as it grows, and any other whole.
type Decoder struct {
	// Rows is for a text that is a run of events, each of whole lines. The first is at the offset Start.
	Rows  Rows
	Start int
	// Rewrite is for a text that is one document. Doubt says why a list of events that it wrote as empty is
	// not likely to be so.
	Rewrite func(to io.Writer, from Document) (doubt, err error)
	// IsJSON says that the text can be read as it is.
	IsJSON bool
}

// A Document is a whole text, as UTF-8.
type Document struct {
	Text []byte
	// From reads the text from an offset on, and lets go of the memory behind it.
	From func(offset int) io.Reader
	// Mended is told of each value that is malformed in the text: the JSON that was made of it, and its part of the text.
	Mended func(json, original []byte)
}

// A Fault is what is wrong with a Document, and where.
type Fault struct {
	Offset int
	Err    error
}

func (f *Fault) Error() string { return f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// EventDepth is the deepest level at which a value that was mended is known again as an event.
const EventDepth = 10

// MaxValue is the size of the largest single event, and of all that templates and queries read whole of one body.
const MaxValue = 64 << 20

// ErrValueTooLarge means that something is over MaxValue.
var ErrValueTooLarge = fmt.Errorf("one event, or what the templates and queries read whole, is over the limit of %d MiB; "+
	"select the events with a plain path in records, or ask for smaller pages", MaxValue>>20)
