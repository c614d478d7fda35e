// Package paging decides what a source asks next, and what each reply means. It sends nothing and
// waits for nothing: package poll does that.
package paging

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/record"
)

// A Planner holds a source's position and yields the units of work that follow from it. One goroutine
// calls its methods and those of its units.
type Planner interface {
	// Restore forgets every unit and starts again from a saved position, or with nil from none.
	Restore(position []byte) error
	// Next returns a unit that can start now. If there is none, it says when to ask again: the zero
	// time means once a unit has finished.
	Next(ctx context.Context) (Unit, time.Time, error)
	// Position returns the position after the units that have finished.
	Position() Position
}

// A Position gives itself as JSON. Most positions are overtaken before they are saved, so that is
// left until it is needed. It may be called from any goroutine.
type Position func() ([]byte, error)

// A Unit is one request and what is made of its reply. Units finish in the order in which they
// were planned.
type Unit interface {
	// Request returns what to send, and how to read the reply. It is called for every attempt.
	Request(ctx context.Context) (*client.Request, *record.Reader, error)
	// Finish takes the outcome of an attempt, and the reply's records with it.
	Finish(ctx context.Context, reply *Reply) Step
}

// A Reply is the outcome of one attempt.
type Reply struct {
	// Err is set when no whole and readable response came.
	Err error

	Status             int
	Header             http.Header
	URL                *url.URL // the one that answered, after redirects
	Page               record.Page
	Excerpt            string // of the body of an error response, masked
	SentAt, ReceivedAt time.Time
}

// A Step is what follows from a reply.
type Step struct {
	Records *record.Batch
	// Moved says that the position has changed, and holds once Records are delivered.
	Moved bool
	// Err says that the unit must be tried again, after the backoff and at least Wait.
	Err  error
	Wait time.Duration
	// Retry says that Err is not yet the last word on this request.
	Retry bool
	// PollDone says that the source has caught up for now.
	PollDone bool
	// Stop says that the source has nothing more to ask.
	Stop bool
}

// Options is what a Planner is made from.
type Options struct {
	Source   *config.Source
	Log      *slog.Logger
	Encoding record.Encoding
	SpoolDir string
	// Once is set for a single poll, which does not observe the key wait.
	Once bool
}

// New returns the planner for a source. Restore must be called first.
func New(o Options) Planner {
	return newTemplates(o)
}

// reader returns how the source's responses are read.
func (o Options) reader() *record.Reader {
	r := &record.Reader{
		Encoding: o.Encoding, Need: o.Source.BodyNeed(), NeedsJSON: o.Source.NeedsJSON(),
		MaxSize: o.Source.Bodies.MaxSize, Dir: o.SpoolDir,
	}
	if o.Source.Out != nil {
		r.Events = record.Out(o.Source.Out)
	} else {
		r.Events = record.Records(o.Source.Events.Records)
	}
	return r
}
