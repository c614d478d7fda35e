package streamed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
	"http_loader/internal/decode/sseformat"
	"http_loader/internal/engine/async"
	"http_loader/internal/source"
)

const (
	// At most readAhead reads of readSize wait for the loop. Beyond that, the server has to.
	readSize  = 32 << 10
	readAhead = 16

	// A stream without events is taken to be in good order after firstQuiet, and again after each quietTime.
	firstQuiet = 2 * time.Second
	quietTime  = 30 * time.Second
	// onceWaiting is how long a single poll waits in all for a stream that is never quiet.
	onceWaiting = 10 * time.Second

	// maxPreamble is how much may come before the first sign of the format.
	maxPreamble = 1 << 20
)

var (
	errClosed = errors.New("the server has closed the stream")
	errSilent = errors.New("the stream has gone silent")
)

// A connection is one response that is held open.
type connection struct {
	// Of the planner it only reads what never changes.
	planner  *planner
	framer   format.Framer
	sse      sseformat.Framer
	openedAt time.Time

	origin decode.Origin
	stop   context.CancelFunc // nil until it is open
	chunks chan []byte
	// readErr is why chunks was closed, and end is that once all of them are taken.
	readErr, end error
	trace        io.Writer

	size int64
	// head is the start of the body, until that is recognised.
	head []byte
	// waited is the time spent waiting for the server, and silent that since its last byte.
	waited, silent time.Duration
	reads, events  int

	// bookmark is after the events that read has given. With quiet, it gave none, as there were none.
	bookmark bookmark
	quiet    bool
	// rejected is set when read has met an error in place of events, and upcoming while events before that are on their way.
	rejected, upcoming *rejection
	// fruitful says that it has brought something new.
	fruitful bool
}

func (p *planner) newConnection() *connection {
	c := &connection{planner: p, framer: &decode.LineFramer{}, bookmark: p.bookmark, openedAt: time.Now()}
	if p.sse {
		c.framer = &c.sse
	}
	return c
}

func (c *connection) isOpen() bool { return c != nil && c.stop != nil }

func (c *connection) close() {
	if c.isOpen() {
		c.stop()
	}
}

// hold implements source.HTTP.Hold.
func (c *connection) hold(body io.ReadCloser, from decode.Origin) source.ReadMore {
	return func(ctx context.Context, trace io.Writer) (decode.Page, error) {
		open, stop := context.WithCancel(ctx)
		context.AfterFunc(open, func() { _ = body.Close() }) // it was only read
		c.origin, c.openedAt, c.stop, c.chunks = from, time.Now(), stop, make(chan []byte, readAhead)
		go func() {
			defer close(c.chunks)
			c.readErr = pump(open, body, c.chunks)
		}()
		return c.read(ctx, trace)
	}
}

// pump passes on a body until it ends.
func pump(ctx context.Context, body io.Reader, chunks chan<- []byte) (err error) {
	defer async.Recover(&err)
	buffer := make([]byte, readSize)
	for err == nil {
		var n int
		n, err = body.Read(buffer)
		if n == 0 {
			continue
		}
		select {
		case chunks <- bytes.Clone(buffer[:n]):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return err
}

// read implements source.ReadMore. It returns the whole events that have arrived, or none after a quiet time.
func (c *connection) read(ctx context.Context, trace io.Writer) (decode.Page, error) {
	patience := quietTime
	if c.reads == 0 || c.planner.Once {
		patience = firstQuiet
	}
	c.reads, c.trace, c.quiet = c.reads+1, trace, false
	quietAt := time.Now().Add(patience)
	if c.planner.Once { // nobody waits for each event, and try shows each read
		if err := c.gather(ctx, quietAt, func() bool { return c.framer.Held() < readAhead*readSize }); err != nil {
			return decode.Page{}, err
		}
	}
	for {
		if c.inDoubt() {
			c.refuse(decode.RefuseStream(c.head))
		}
		records, taken, err := c.takeEvents(ctx)
		if taken || err != nil {
			return decode.Page{Records: records}, err
		}
		if c.upcoming == nil {
			err = c.check()
		}
		if c.upcoming != nil || err != nil {
			c.rejected, c.upcoming = c.upcoming, nil
			return decode.Page{}, err
		}
		if !time.Now().Before(quietAt) {
			c.quiet, quietAt = c.framer.Held() == 0 && !c.inDoubt(), time.Now().Add(patience)
		}
		if c.quiet {
			return decode.Page{}, nil
		}
		if err := c.receive(ctx, time.Until(quietAt)); err != nil {
			return decode.Page{}, err
		}
	}
}

// inDoubt reports whether the body has text, and has yet to show its format.
func (c *connection) inDoubt() bool {
	return !c.framer.Recognised() && !format.IsBlank(bytes.TrimPrefix(c.head, []byte(format.ByteOrderMark)))
}

// refuse rejects the body as a whole, if there is a reason.
func (c *connection) refuse(why error) {
	if why != nil {
		c.reject(c.head, why, false)
	}
}

// check returns why no more events can come, if so. A body that is no stream is left in upcoming.
func (c *connection) check() error {
	limit := min(c.planner.Reader.MaxSize, format.MaxValue)
	held, closed := int64(c.framer.Held()), errors.Is(c.end, errClosed)
	switch {
	case c.inDoubt() && (closed || errors.Is(c.end, errSilent) || c.size-held > maxPreamble):
		c.refuse(fmt.Errorf("the body is not %s, or is cut off in its first event", c.planner.Config.Events.Format))
		return nil
	case held > limit:
		return fmt.Errorf("%w: one event of the stream has over %d bytes", decode.ErrTooLarge, limit)
	case closed && held > 0 && c.framer.Recognised():
		return errors.New("the stream is cut off within an event")
	}
	return c.end
}

// gather receives until a time, or until the body ends or no more is wanted.
func (c *connection) gather(ctx context.Context, until time.Time, wanted func() bool) (err error) {
	for err == nil && c.end == nil && wanted() && time.Now().Before(until) {
		err = c.receive(ctx, time.Until(until))
	}
	return err
}

// receive waits for the next bytes, at most so long, and takes all that have come.
func (c *connection) receive(ctx context.Context, longest time.Duration) error {
	start := time.Now()
	timer := time.NewTimer(min(longest, c.planner.idleLimit-c.silent))
	defer timer.Stop()
	select {
	case chunk, open := <-c.chunks:
		c.add(chunk, open)
	case <-timer.C:
		c.silent += time.Since(start)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.waited += time.Since(start)
	for range len(c.chunks) {
		c.add(<-c.chunks, true)
	}
	if c.silent >= c.planner.idleLimit {
		c.end = errSilent
	}
	return nil
}

func (c *connection) add(chunk []byte, open bool) {
	switch {
	case open:
		_, _ = c.trace.Write(chunk) // it cannot fail
		c.framer.Add(chunk)
		c.size, c.silent = c.size+int64(len(chunk)), 0
	case c.readErr == io.EOF: //nolint:errorlint // only the bare value is a clean end
		c.end = errClosed
	default:
		c.end = c.readErr
	}
	if c.framer.Recognised() {
		c.head = nil
	} else if len(c.head) < format.HeadLength {
		c.head = bytes.TrimLeft(append(c.head, chunk...), "\r\n")
	}
}
