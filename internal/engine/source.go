// Package engine is the one loop: plan, send, read, emit, checkpoint.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/source"
	"http_loader/internal/threads"
	"http_loader/storage"
	"http_loader/template"
)

// A Sender makes one attempt at a request.
type Sender func(ctx context.Context, request *httpclient.Request) (*http.Response, error)

// Keeping says what a run does with the saved state.
type Keeping int

const (
	// Keep reads it and moves it on.
	Keep Keeping = iota
	// ReadOnly starts from it, and saves nothing but a rotated token. If it is in use, this is Throwaway.
	ReadOnly
	// Throwaway leaves it alone, and starts from nothing.
	Throwaway
	// Repair is Keep for editing it, and so does not refuse the position of another server.
	Repair
)

// Options is what a Source is made from.
type Options struct {
	Config   *source.Config
	Log      *slog.Logger
	Encoding decode.Encoding
	Keeping  Keeping
	// Once makes Run return after one poll, or at the first failure.
	Once bool
	// Range, unless nil, is the only time to read. It implies Once and Throwaway.
	Range *template.Window

	// Intercept, unless nil, stands between the source and its client.
	Intercept func(next Sender) Sender
	// Watch, unless nil, is told of each exchange before its records are written.
	Watch func(Exchange)
	// PageByPage, which Watch implies, has each page's records written before the next page is looked at.
	PageByPage bool

	// Threads, unless nil, is told of each attempt. The sources of a process share one.
	Threads *threads.Governor

	// Store and Dial replace the state file and the network when they are set.
	Store storage.Store
	Dial  func(ctx context.Context, network, addr string) (net.Conn, error)
	// NoJitter makes the backoff exact, so that a simulation can be replayed.
	NoJitter bool
}

// A Source polls one input's API, or its files. Its methods are safe for concurrent use.
type Source struct {
	config   *source.Config
	log      *slog.Logger
	once     bool
	encoding decode.Encoding
	jitter   float64 // of the backoff
	watch    func(Exchange)
	threads  *threads.Governor
	grouped  bool               // pages may share a write
	client   *httpclient.Client // nil for files
	send     Sender
	planner  source.Planner
	state    *state
	// vault keeps a rotated token. It is state, except that a range borrows the live input's.
	vault *state
	// spareHead is the buffer of the last exchange to be forgotten. Only the loop touches it.
	spareHead []byte

	keeperWake, keeperAlarm, outboxWake chan struct{}
	control                             control
	stats                               stats
}

// Open prepares a source, and sends nothing. An error means that the config must change.
func Open(ctx context.Context, o Options) (*Source, error) {
	if o.Range != nil {
		o.Once, o.Keeping = true, Throwaway
	}
	s := &Source{config: o.Config, log: o.Config.Secrets.Logger(o.Log), once: o.Once, watch: o.Watch, threads: o.Threads}
	s.encoding = o.Encoding
	s.grouped = !o.PageByPage && o.Watch == nil
	s.keeperWake, s.keeperAlarm, s.outboxWake = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	if !o.NoJitter {
		s.jitter = backoffJitter
	}
	s.control.init(!o.Config.Admin.Enabled && !o.Once)
	s.state = &state{config: o.Config, log: s.log, stats: &s.stats, keeping: o.Keeping, given: o.Store}
	if s.vault = s.state; o.Range != nil && o.Config.Client.OAuth2.RefreshToken.IsSet() {
		s.vault = &state{config: o.Config, log: s.log, stats: &s.stats, keeping: Repair}
	}
	if err := s.open(ctx, o); err != nil {
		return nil, s.mask(errors.Join(err, s.Close()))
	}
	return s, nil
}

func (s *Source) open(ctx context.Context, o Options) error {
	if o.Range != nil {
		if err := checkRange(o.Config); err != nil {
			return err
		}
	}
	var home *url.URL
	if !o.Config.Local {
		request, err := source.Home(ctx, o.Config)
		if err != nil {
			return err
		}
		home, s.state.origin = request.URL, httpx.Origin(request.URL)
		s.client, err = httpclient.New(httpclient.Options{
			Config: o.Config.Client, Home: home, Secrets: o.Config.Secrets, Log: s.log, Dial: o.Dial, Vault: s.vault,
		})
		if err != nil {
			return err
		}
		if s.send = s.client.Do; o.Intercept != nil {
			s.send = o.Intercept(s.send)
		}
	}
	o.Config.Secrets.Settle()
	if err := s.state.claim(ctx); err != nil {
		return err
	}
	if err := s.borrowVault(ctx); err != nil {
		return err
	}
	s.planner = source.NewPlanner(source.Options{
		Config: o.Config, Home: home, Log: s.log, Encoding: o.Encoding, SpoolDir: s.state.dir.Path,
		Once: o.Once, Range: o.Range, Seen: s.state.seen, Send: s.send, Lost: s.lost, Letters: &s.state.letters,
	})
	return nil
}

func (s *Source) borrowVault(ctx context.Context) error {
	const why = "a range must save the refresh token that it spends, so it "
	if s.vault == s.state {
		return nil
	}
	if s.config.Cluster.URL.IsSet() {
		return errors.New(why + "cannot run with state_url; give it a token and an alias of its own")
	}
	s.vault.origin = s.state.origin
	err := cmp.Or(s.vault.claim(ctx), s.vault.err)
	if errors.Is(err, storage.ErrInUse) {
		return errors.New(why + "cannot run beside the input; stop that first")
	}
	return err
}

func checkRange(c *source.Config) error {
	timeline, ok := c.Kind.(source.Timeline)
	if !ok || !c.Windowed {
		return errors.New("a range needs a source with a time window: since_param, or a template that reads .Window")
	}
	return timeline.CheckRange(c)
}

// Config returns what the source was made from.
func (s *Source) Config() *source.Config { return s.config }

// lost reports events that will not be collected, or may not be.
func (s *Source) lost(what string) {
	s.log.Error(what)
	s.stats.update(func(status *Status) { status.LostRanges, status.LastLoss = status.LostRanges+1, what })
}

// masked is an error whose text has been cleared of secrets.
type masked struct {
	error
	text string
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.error }

func (s *Source) mask(err error) error {
	if err == nil {
		return nil
	}
	return masked{err, s.config.Secrets.Mask(err.Error())}
}

// StateError returns why the saved state could not be had at Open, if so. Run keeps trying for it.
func (s *Source) StateError() error { return s.mask(s.state.err) }

// Close releases the source's state and connections. Run must have returned.
func (s *Source) Close() error {
	s.control.close()
	if s.planner != nil {
		_ = s.planner.Restore(nil) // it lets go of what it holds, and fails only for a position
	}
	if s.client != nil {
		s.client.Close()
	}
	if s.vault != s.state {
		return s.mask(errors.Join(s.state.close(), s.vault.close()))
	}
	return s.mask(s.state.close())
}

// Run polls until ctx is done, and saves the position before it returns ctx's error. It returns nil
// when the source has stopped, or with Once has polled, and all its records are delivered.
func (s *Source) Run(ctx context.Context, sink Sink) error {
	defer s.stats.setPhase(Stopped)
	passes, out := s.newTrouble(passing), s.newOutbox(sink)
	for {
		err := s.pass(ctx, out, passes)
		_, fatal := errors.AsType[sinkError](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			return nil
		case errors.Is(err, errInterrupted):
		case errors.Is(err, storage.ErrLeaseLost):
			s.log.Warn(err.Error() + "; it will fetch again what this one had not saved")
		case errors.Is(err, ErrLost):
			s.stats.update(func(status *Status) { status.GoingsBack++ })
			out.loss = err
			s.control.rest(ctx, out.trouble.failed(fmt.Errorf("%w; going back to the saved position to fetch them again", err), 0))
		case errors.Is(err, errUnfit):
			s.stats.setPhase(Blocked)
			s.control.rest(ctx, out.trouble.failed(err, 0))
		case fatal || s.once:
			return s.mask(err)
		default:
			s.control.rest(ctx, passes.failed(err, 0))
		}
		if err := out.Reset(ctx); err != nil {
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
