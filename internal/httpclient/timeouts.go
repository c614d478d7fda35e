package httpclient

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"sync/atomic"
	"time"

	"http_loader/internal/httpclient/httpx"
)

const (
	connectLimit = 30 * time.Second
	headerLimit  = 2 * time.Minute

	// A body has stalled when stallLimit is spent waiting for fewer than stallBytes.
	stallLimit = time.Minute
	stallBytes = 1 << 10

	// maxRead bounds one read. Within a chunk, net/http returns only when the buffer is full, so a slow
	// body read into a large one would look stalled.
	maxRead = 64 << 10
)

const (
	errConnectLimit httpx.TimeoutError = "no connection within 30s"
	errHeaderLimit  httpx.TimeoutError = "no response headers within 2m; set timeout to wait longer"
	errStalled      httpx.TimeoutError = "stalled, with less than 1 KiB in a minute; set timeout to wait longer"
)

// A connectError is a failure before there was a connection, so the request can go another way.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// A timeLimiter puts a time limit on each phase of a round trip. The transport's own limits would leave
// out a proxy's handshake, the sending of the request, and the body.
type timeLimiter struct {
	next       *pool
	hasTimeout bool // the user's limit on the attempt replaces ours on headers and body
}

// The phases of a round trip, which share one timer.
const (
	preparing = iota
	connecting
	awaitingHeaders
	readingBody
)

var phaseLimits = [...]httpx.TimeoutError{errConnectLimit, errConnectLimit, errHeaderLimit, errStalled}

func (l timeLimiter) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	var phase atomic.Int32
	timer := time.AfterFunc(connectLimit, func() { cancel(phaseLimits[phase.Load()]) })
	defer timer.Stop()
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { phase.Store(connecting) },
		GotConn: func(httptrace.GotConnInfo) {
			phase.Store(awaitingHeaders)
			if l.hasTimeout {
				timer.Stop()
			} else {
				timer.Reset(headerLimit)
			}
		},
	}
	resp, err := l.next.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil {
		err = httpx.Cause(ctx, withoutQuote(err))
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
			err = fmt.Errorf("%w; if that CA is yours, name it in ca_cert_file", err)
		}
		cancel(nil)
		if phase.Load() == connecting {
			l.next.closeIdle() // also ends the dial, which the transport would let run on
			err = connectError{err}
		}
		return nil, err
	}
	body := &limitedBody{ReadCloser: resp.Body, ctx: ctx, cancel: cancel, left: stallLimit}
	phase.Store(readingBody)
	if !l.hasTimeout {
		body.stall = timer
	}
	resp.Body = body
	return resp, nil
}

// garbled matches net/http's quote of a reply that is not HTTP. That is one word or line of it, so it
// may be a part of a secret, which masking would not know.
var garbled = regexp.MustCompile(`(malformed (?:HTTP|MIME) [a-z ]*[a-z]).*`)

func withoutQuote(err error) error {
	if garbled.MatchString(err.Error()) {
		return errors.New(garbled.ReplaceAllString(err.Error(), "$1"))
	}
	return err
}

// A limitedBody fails when it stalls. Only the time spent in Read counts, as a caller may pause for long.
type limitedBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc

	stall *time.Timer   // nil for no limit
	left  time.Duration // of stallLimit
	got   int           // since left was last renewed
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.timedRead(p)
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // the bare value is what decompressors take for an end
		err = fmt.Errorf("cut off: %w", err)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		err = httpx.Cause(b.ctx, withoutQuote(err))
	}
	return n, err
}

func (b *limitedBody) timedRead(p []byte) (int, error) {
	if b.stall == nil {
		return b.ReadCloser.Read(p)
	}
	start := time.Now()
	b.stall.Reset(b.left)
	n, err := b.ReadCloser.Read(p[:min(len(p), maxRead)])
	b.stall.Stop()
	b.got += n
	b.left -= time.Since(start)
	if b.got >= stallBytes {
		b.got, b.left = 0, stallLimit
	} else if b.left <= 0 {
		b.cancel(errStalled)
	}
	return n, err
}

func (b *limitedBody) Close() error {
	if keeps(b) {
		b.stall = nil
		return nil
	}
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
