// Package paging decides what a source asks next, and what each reply means. Package poll sends the
// requests and does the waiting.
package paging

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/storage"
	"http_loader/template"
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
	// Hurry brings the next poll forward, as far as a computed pull_interval allows.
	Hurry()
	// Watermark returns the time before which every window has been read, or the zero time.
	Watermark() time.Time
}

// ErrNotDue is what Next gives under Options.Once when the next poll lies ahead.
var ErrNotDue = errors.New("nothing to do")

// A Position gives itself as JSON. Most positions are overtaken before they are saved, so that is
// left until it is needed. It may be called from any goroutine.
type Position func() ([]byte, error)

// A Unit is one request and what is made of its reply. Units finish in the order in which they
// were planned.
type Unit interface {
	// Request returns what to send, and how to read the reply. It is called for every attempt.
	Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error)
	// Finish takes the outcome of an attempt, and the reply's records with it.
	Finish(ctx context.Context, reply *Reply) Step
}

// A Local is a unit that is read on this machine. Its Request is never called.
type Local interface {
	Unit
	// Prepare is called for every attempt. What it returns runs on another goroutine, in place of a request.
	Prepare(ctx context.Context) (read func(context.Context) *Reply, err error)
	// String says what is being read.
	String() string
}

// A Reply is the outcome of one attempt.
type Reply struct {
	// Err is set when no whole and readable response came.
	Err error

	Status             int
	Header             http.Header
	URL                *url.URL // the one that answered, after redirects
	Page               decode.Page
	Excerpt            string // of the body of an error response, masked
	SentAt, ReceivedAt time.Time
}

// A Step is what follows from a reply.
type Step struct {
	Records *decode.Batch
	// Moved says that the position has changed, and holds once Records are delivered.
	Moved bool
	// Seen and ForgetBefore are saved with that position.
	Seen         []storage.Sighting
	ForgetBefore uint32
	// Redelivered names the dead letters that leave their queue once Records are delivered.
	Redelivered []string
	// Err says that the unit must be tried again, after the backoff and at least Wait.
	Err  error
	Wait time.Duration
	// Paced says that the planner holds the failed request back itself, so that no backoff is added to Wait.
	Paced bool
	// GivenUp says that it is not this unit that is tried again, but one that the planner will yield.
	GivenUp bool
	// Retry says that Err is not yet the last word on this request.
	Retry bool
	// Throttled says that the response asks us to slow down, though its status does not.
	Throttled bool
	// Why says what is asked next, for someone who is trying a config out. It may be empty.
	Why string
	// PollDone says that the source has caught up for now.
	PollDone bool
	// Stop says that the source has nothing more to ask.
	Stop bool
}

// Options is what a Planner is made from.
type Options struct {
	Source   *config.Source
	Home     *url.URL // nil for files
	Log      *slog.Logger
	Encoding decode.Encoding
	SpoolDir string
	// Once is set for a single poll, which does not observe the key wait.
	Once bool
	// Range, unless nil, is the only time to read.
	Range *template.Window

	// Seen returns when each id was last seen, or 0. It knows the ids of every step so far.
	Seen func(ctx context.Context, ids []storage.ID) ([]uint32, error)
	// Send makes a request of a script's own, through the source's client.
	Send func(ctx context.Context, request *httpclient.Request) (*http.Response, error)
	// Lost reports events that will not be collected, or may not be.
	Lost func(what string)
	// Letters is the source's dead-letter queue. It is loaded before each Restore.
	Letters *deadletter.Queue
}

// New returns the planner for a source. Restore must be called first.
func New(o Options) Planner {
	switch {
	case o.Source.Files.IsSet():
		return newFiles(o)
	case o.Source.Script.Path != "":
		return newScripted(o)
	case o.Source.Declared:
		return newDeclared(o)
	}
	return &templates{core: newCore(o)}
}
