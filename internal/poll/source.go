// Package poll is the one loop: plan, send, read, emit, checkpoint.
package poll

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/paging"
	"http_loader/internal/record"
	"http_loader/storage"
	"http_loader/template"
)

// Options is what a Source is made from.
type Options struct {
	Config   *config.Source
	Log      *slog.Logger
	Encoding record.Encoding
	// Once makes Run return after one poll, or at the first failure.
	Once bool
	// Range, unless nil, is the only time that the poll reads. The saved state is not touched.
	Range *template.Window

	// Store and Dial replace the state file and the network when they are set.
	Store storage.Store
	Dial  func(ctx context.Context, network, addr string) (net.Conn, error)
}

// A Source polls one input's API.
type Source struct {
	config  *config.Source
	log     *slog.Logger
	once    bool
	client  *client.Client
	planner paging.Planner
	state   *state
}

// Open prepares a source, and sends nothing. An error means that the config must change.
func Open(ctx context.Context, o Options) (*Source, error) {
	s, err := open(ctx, o)
	if err != nil {
		return nil, masked{err, o.Config.Secrets.Mask(err.Error())}
	}
	return s, nil
}

func open(ctx context.Context, o Options) (*Source, error) {
	s := &Source{config: o.Config, log: o.Config.Secrets.Logger(o.Log), once: o.Once || o.Range != nil}
	home, err := paging.Home(ctx, o.Config)
	if err != nil {
		return nil, err
	}
	if o.Range != nil {
		if err := checkRange(o.Config); err != nil {
			return nil, err
		}
	}
	s.state = newState(o, home.URL, s.log)
	s.client, err = client.New(client.Options{
		Config: o.Config.Client, Home: home.URL, Secrets: o.Config.Secrets, Log: s.log, Dial: o.Dial, Vault: s.state,
	})
	if err != nil {
		return nil, err
	}
	o.Config.Secrets.Settle()
	if err := s.state.claim(ctx); err != nil {
		s.client.Close()
		return nil, err
	}
	s.planner = paging.New(paging.Options{
		Source: o.Config, Home: home.URL, Log: s.log, Encoding: o.Encoding, SpoolDir: s.state.dir.Path,
		Once: s.once, Range: o.Range, Seen: s.state.seen, Lost: s.lost,
	})
	return s, nil
}

func checkRange(c *config.Source) error {
	switch {
	case !c.Windows.On:
		return errors.New("a range needs a source with a time window: since_param, or a template that reads .Window")
	case !c.Windows.Closed && c.Events.TimePath == nil && c.Children.Events.TimePath == nil:
		return errors.New("a range needs until_param, or time_path to tell where it ends")
	}
	return nil
}

// lost reports events that will not be collected, or may not be.
func (s *Source) lost(what string) { s.log.Error(what) }

// masked is an error whose text has been cleared of secrets.
type masked struct {
	error
	text string
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.error }

// StateError returns why the saved state cannot be had just now, if so. Run keeps trying for it.
func (s *Source) StateError() error { return s.state.err }

// Close releases the source's state and connections. Run must have returned.
func (s *Source) Close() error {
	s.client.Close()
	return s.state.close()
}

// Run polls until ctx is done, and saves the position before it returns ctx's error. It returns nil
// when the source has stopped, or with Once has polled, and all its records are delivered.
func (s *Source) Run(ctx context.Context, sink Sink) error {
	trouble := newTrouble(s.log)
	for probe := false; ; probe = true {
		err := s.pass(ctx, sink, probe, trouble)
		_, fatal := errors.AsType[sinkError](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			return nil
		case errors.Is(err, ErrLost):
			err = fmt.Errorf("%w; going back to the saved position to fetch them again", err)
		case fatal || s.once:
			return masked{err, s.config.Secrets.Mask(err.Error())}
		}
		wait := trouble.failed(err, 0)
		if err := errors.Join(sleep(ctx, wait), sink.Reset(ctx)); err != nil {
			return err
		}
	}
}

// A sinkError is a fault of the sink, as opposed to one of the source.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

func fromSink(err error) error {
	if err == nil {
		return nil
	}
	return sinkError{err}
}

// contain turns a panic into an error: we are a guest in someone else's process.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error, please report it: %v\n%s", r, debug.Stack())
	}
}
