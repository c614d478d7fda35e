package paging

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/decode/unzstd"
	"http_loader/template"
)

const (
	// defaultInterval is used when a pull_interval template prints nothing.
	defaultInterval = time.Second
	// warningGap is how long a warning is not repeated.
	warningGap = time.Hour
)

// memory is what every source keeps from one request to the next, as it is stored.
type memory struct {
	Index     int                `json:"index"`
	Variables template.Variables `json:"variables"`
	Last      *exchange          `json:"last,omitempty"`
	// NotBefore is the deadline that a pull_interval template computed.
	NotBefore time.Time `json:"not_before,omitzero"`
	Clock     idClock   `json:"id_clock,omitzero"`
}

// core is what the planners share: the templates and their memory, and the time of the next poll.
type core struct {
	Options
	reader    *decode.Reader
	archivist archivist
	// fixedInterval is pull_interval where that is not computed, else 0.
	fixedInterval time.Duration

	memory memory
	scope  scope // memory as templates see it
	due    time.Time
	waited bool
	warned map[string]time.Time
}

func newCore(o Options) core {
	s := o.Source
	reader := o.readerOf(s.Events)
	reader.Need, reader.NeedsJSON = s.BodyNeed(), s.NeedsJSON()
	return core{
		Options: o, reader: reader, archivist: newArchivist(s), fixedInterval: s.FixedInterval(),
		waited: o.Once, warned: map[string]time.Time{},
	}
}

// readerOf returns how one kind of response is read.
func (o Options) readerOf(events config.Events) *decode.Reader {
	s := o.Source
	r := &decode.Reader{
		Format: events.Format, Compression: s.Bodies.Compression, MaxSize: s.Bodies.MaxSize, Dir: o.SpoolDir,
		Decoders:  &unzstd.Pool{},
		SourceTag: s.Bodies.SourceTag, Charset: s.Bodies.Charset, Need: s.JudgeNeed(), Encoding: o.Encoding,
		Time: decode.NewField(events.TimePath), TimeFormat: s.Bodies.TimeFormat,
		ID: decode.NewField(events.IDPath), Identify: events.IDPath != nil,
	}
	if s.Bodies.Envelope {
		r.Envelope = s.Name
	}
	if events.Records != nil {
		r.Events = decode.Records(events.Records)
	} else {
		r.Events = decode.Out(s.Out)
	}
	return r
}

func (c *core) restore(m memory) error {
	c.memory, c.due = m, m.NotBefore
	c.scope = scope{data: template.Data{Index: m.Index}, vars: m.Variables}
	return c.scope.recall(m.Last)
}

// wait applies the key wait, the first time it is called.
func (c *core) wait(ctx context.Context) error {
	if c.waited {
		return nil
	}
	s := c.scope
	wait := evaluate(ctx, &s, "wait", c.Source.Wait, config.ParseDuration, 0)
	if s.err != nil {
		return s.err
	}
	c.scope, c.waited = s, true
	c.due = later(c.due, time.Now().Add(wait))
	return nil
}

// notDue is the answer of Next between polls.
func (c *core) notDue() (Unit, time.Time, error) {
	if c.Once {
		return nil, c.due, ErrNotDue
	}
	return nil, c.due, nil
}

// Hurry implements Planner.
func (c *core) Hurry() { c.due = earlier(c.due, later(time.Now(), c.memory.NotBefore)) }

// remember makes what a scope sees the memory.
func (c *core) remember(seen scope, stored *exchange, counts bool) {
	if counts {
		c.memory.Index++
	}
	c.scope, c.scope.data.Index = seen, c.memory.Index
	c.memory.Variables, c.memory.Last = seen.vars, stored
}

// interval evaluates pull_interval.
func (c *core) interval(ctx context.Context, seen *scope) time.Duration {
	if c.fixedInterval > 0 {
		return c.fixedInterval
	}
	return evaluate(ctx, seen, "pull_interval", c.Source.PullInterval, config.ParseDuration, defaultInterval)
}

// rest sets the time of the next poll.
func (c *core) rest(interval time.Duration) {
	c.due = time.Now().Add(interval)
	if c.fixedInterval == 0 {
		c.memory.NotBefore = c.due.Round(0)
	}
	if c.Source.Jitter > 0 {
		c.due = c.due.Add(rand.N(c.Source.Jitter))
	}
}

// heedError lets the templates that read the status see an error response, for the planners whose other
// templates see only good ones.
func (c *core) heedError(ctx context.Context, v *verdict, reply *Reply) {
	if reply.Status < http.StatusBadRequest {
		return
	}
	if c.Source.PullInterval.Reads().Status {
		c.postpone(v, c.interval(ctx, &v.seen))
	}
	if stop := c.Source.Stop; stop != nil && stop.Reads().Status && v.seen.truth(ctx, "stop", stop) {
		c.stopAt(v)
	}
}

// postpone makes a failure wait for an interval. One that was chosen for its status outlives a restart.
func (c *core) postpone(v *verdict, interval time.Duration) {
	if v.Wait = max(v.Wait, interval); c.Source.PullInterval.Reads().Status && interval > 0 {
		c.due = time.Now().Add(interval)
		c.memory.NotBefore, v.Moved = c.due.Round(0), true
	}
}

// stopAt takes an error response for the end.
func (c *core) stopAt(v *verdict) {
	c.Log.Info(v.Err.Error() + "; the stop template is true for it")
	v.Err, v.Stop, v.Why = nil, true, whyStop
}

// warn logs a message, unless one of its kind was logged lately.
func (c *core) warn(kind, message string) {
	level := slog.LevelDebug
	if last, ever := c.warned[kind]; !ever || time.Since(last) >= warningGap {
		c.warned[kind], level = time.Now(), slog.LevelWarn
	}
	c.Log.Log(context.Background(), level, message)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
