package recording

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"http_loader/internal/engine"
	"http_loader/internal/engine/checkpoint"
	"http_loader/internal/engine/delivery"
	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/storage"
	"http_loader/storage/bolt"
)

const (
	// nudgeEvery is how often a replay ends a backoff that a failing template or hook has caused.
	nudgeEvery = 20 * time.Millisecond
	// mostSilentFailures is how many failures without a request mean that none will come.
	mostSilentFailures = 3
)

var errEnd = errors.New("the recording has ended")

// Replay writes to sink the records that o.Config makes of the responses in its recording in dir. It sends
// nothing, waits for nothing and leaves the saved state alone. It fails if the recording has gaps, or if a
// response that was good when it was recorded is not now.
func Replay(ctx context.Context, o engine.Options, dir string, sink delivery.Sink) error {
	if o.Config.Local {
		return ErrFiles
	}
	recorded, err := openReader(pathOf(o.Config, dir))
	if err != nil {
		return err
	}
	defer recorded.index.Close()
	scratch, err := os.MkdirTemp("", "http_loader-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	file, err := bolt.OpenFile(filepath.Join(scratch, "state"))
	if err != nil {
		return err
	}
	defer file.Close()

	p := &player{Sink: sink, reader: recorded, config: o.Config, scratch: scratch, fetches: map[string][]entry{}}
	p.reading, p.repeats.accepted = readingOf(o.Config), map[string]entry{}
	o.Config, o.Mode, o.Store, o.Once = playable(*o.Config), checkpoint.Ephemeral, file, false
	o.Config.Kind = recalling{o.Config.Kind, p}
	o.Log, o.PageByPage, o.Trusting = slog.New(warnings{o.Log.Handler()}), true, true
	o.Intercept = func(engine.Sender) engine.Sender { return p.send }
	if p.source, err = engine.Open(ctx, o); err != nil {
		return err
	}
	defer p.source.Close()
	return p.play(ctx)
}

// A player answers a source's requests with the responses in a recording, in order, whatever it asks.
type player struct {
	delivery.Sink
	config  *source.Config
	reading uint32 // as in an entry
	scratch string // a directory
	source  *engine.Source
	end     context.CancelCauseFunc

	mu       sync.Mutex
	reader   *reader
	repeats  repeats
	upcoming entry
	over     error              // why there is no upcoming entry
	fetches  map[string][]entry // by method and endpoint
	// exhausted says that a request came after the last entry.
	exhausted bool
	// duplicates are those of the entry that was served last, and retries the source's count then.
	duplicates map[storage.ID]bool
	retries    uint64
	// asRecorded says that it is read as it was then, and withheld that it failed then for all that.
	asRecorded, withheld bool
	newlyFailing         int // responses that fail only now
}

func (p *player) play(ctx context.Context) error {
	p.advance()
	ctx, p.end = context.WithCancelCause(ctx)
	defer p.end(nil)
	go p.nudge(ctx)
	var err error
	for err == nil && p.hasMore() { // a recording may go on after the stop template was true, with another run
		err = p.source.Run(ctx, p)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil && !errors.Is(err, errEnd):
		return err
	case !errors.Is(p.over, io.EOF):
		return p.over
	case p.newlyFailing > 0:
		return fmt.Errorf("%d responses that were good when they were recorded fail with this config", p.newlyFailing)
	case p.reader.missed > 0:
		return fmt.Errorf("%d exchanges are missing from the recording, so records may be too", p.reader.missed)
	}
	return nil
}

func (p *player) hasMore() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.over == nil
}

// nudge hurries a source whose templates or hooks fail to make a request, and gives up on it.
func (p *player) nudge(ctx context.Context) {
	for tick := time.Tick(nudgeEvery); ctx.Err() == nil; <-tick {
		status := p.source.Status()
		p.mu.Lock()
		stuck, over := status.Retries > p.retries+mostSilentFailures, p.over != nil
		p.mu.Unlock()
		switch {
		case stuck && over:
			p.end(errEnd)
		case stuck:
			p.end(errors.New(status.LastError))
		case status.Fault != "":
			p.source.PollNow()
		}
	}
}

// Ready is called when every earlier response's records are written, which makes it the place to end.
func (p *player) Ready(ctx context.Context) error {
	p.mu.Lock()
	exhausted := p.exhausted
	p.mu.Unlock()
	if exhausted {
		p.end(errEnd)
	}
	return p.Sink.Ready(ctx)
}

// Write leaves out the events of a response that failed for what a replay does not see, such as a check of the paging.
func (p *player) Write(ctx context.Context, data []byte, count int) error {
	p.mu.Lock()
	withheld := p.withheld
	p.mu.Unlock()
	if withheld {
		data, count = nil, 0
	}
	return p.Sink.Write(ctx, data, count)
}

// readsAsRecorded is never true with a script, which may have been edited.
func (p *player) readsAsRecorded(e entry) bool {
	return e.Reading == p.reading && p.config.Written("script") == 0
}

// advance finds the next entry to serve, and sets aside the fetches before it.
func (p *player) advance() {
	for {
		p.upcoming, p.over = p.reader.next()
		if p.over != nil {
			return
		}
		needed := p.repeats.settle(&p.upcoming)
		if needed && counts(p.config, p.upcoming) {
			return
		}
		if e := p.upcoming; e.Fetch {
			address, _ := url.Parse(e.URL)
			key := p.fetchKey(e.Method, address)
			p.fetches[key] = append(p.fetches[key], e)
		}
	}
}

// fetchKey leaves out the host, which may come from a secret, and masks the path as it was recorded.
func (p *player) fetchKey(method string, u *url.URL) string {
	if u == nil {
		return method
	}
	return method + " " + p.config.Secrets.Mask(u.Path)
}

func (p *player) send(ctx context.Context, request *httpclient.Request) (*http.Response, error) {
	var served entry
	inLoop := engine.OnResult(ctx, func(result engine.Result) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if result.Failed && !served.Failed {
			p.newlyFailing++
		}
		p.withheld = served.Failed && served.Records == 0 && p.readsAsRecorded(served)
		p.source.PollNow()
		return nil
	})
	retries := p.source.Status().Retries
	p.mu.Lock()
	defer p.mu.Unlock()
	if !inLoop {
		return p.fetch(request)
	}
	p.exhausted = p.over != nil
	if p.exhausted {
		return nil, errEnd
	}
	served, p.retries, p.duplicates = p.upcoming, retries, map[storage.ID]bool{}
	p.asRecorded = p.readsAsRecorded(served)
	for id := range slices.Chunk(served.Duplicates, idSize) {
		p.duplicates[storage.ID(id)] = true
	}
	p.advance()
	if asked, err := url.Parse(served.URL); err == nil { // templates see the request that the response is to
		request.Method, request.URL, request.Body = served.Method, asked, []byte(served.RequestBody)
	}
	return p.response(served, request)
}

// fetch answers a script's own request. The last answer is good for all later ones.
func (p *player) fetch(request *httpclient.Request) (*http.Response, error) {
	key := p.fetchKey(request.Method, request.URL)
	answers := p.fetches[key]
	if len(answers) == 0 {
		return nil, fmt.Errorf("the recording has no answer to %s %s", request.Method, secret.Endpoint(request.URL))
	}
	if len(answers) > 1 {
		p.fetches[key] = answers[1:]
	}
	return p.response(answers[0], request)
}

// body gives a recorded body with the values of variables put back.
func (p *player) body(e entry) (io.ReadCloser, error) {
	file, err := p.reader.body(e)
	if err != nil || !p.config.Secrets.HasVariables() {
		return file, err
	}
	from, to := io.Pipe()
	c := newCopier(p.config.Bodies, e.Header, p.scratch, p.config.Secrets.Restore)
	go func() {
		defer file.Close()
		to.CloseWithError(c.copy(to, file, 0))
	}()
	return from, nil
}

var asksToWait = regexp.MustCompile(`(?i)retry|rate-?limit`)

func (p *player) response(e entry, request *httpclient.Request) (*http.Response, error) {
	body, err := p.body(e)
	if err != nil {
		return nil, err
	}
	for name := range e.Header {
		if (e.Failed || name == "Retry-After") && asksToWait.MatchString(name) {
			delete(e.Header, name)
		}
	}
	answered, err := url.Parse(e.Endpoint)
	if err != nil {
		answered = request.URL
	}
	return &http.Response{StatusCode: e.Status, Header: e.Header, Body: body, Request: &http.Request{URL: answered}}, nil
}

// recalling is a kind that also knows the ids which had been delivered before the recording began. While the
// config reads as it did, the recording has the last word: a replay has no runs of pages, in which an id may come twice.
type recalling struct {
	source.Kind
	player *player
}

func (r recalling) NewPlanner(o source.Options) source.Planner {
	seen, p := o.Seen, r.player
	o.Seen = func(ctx context.Context, ids []storage.ID) ([]uint32, error) {
		dates, err := seen(ctx, ids)
		p.mu.Lock()
		defer p.mu.Unlock()
		for i := range dates {
			if p.duplicates[ids[i]] {
				dates[i] = max(dates[i], 1)
			} else if p.asRecorded {
				dates[i] = 0
			}
		}
		return dates, err
	}
	return r.Kind.NewPlanner(o)
}

// warnings leaves out what a source says of its state and its secrets, which in a replay are not the real ones.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
