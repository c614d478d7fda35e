// Package unzstd reads zstd streams with decoders that are used again. Each holds a window, often of
// 8 MiB, which would otherwise be left to the garbage collector with every page.
package unzstd

import (
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A Pool holds the decoders of one source. A nil Pool keeps none.
type Pool struct{ decoders sync.Pool }

// NewReader returns the content of a stream whose window is at most maxWindow. The reader starts no
// goroutine, and so needs no closing.
func (p *Pool) NewReader(from io.Reader, maxWindow uint64) (_ io.Reader, err error) {
	if p == nil {
		p = &Pool{}
	}
	window := zstd.WithDecoderMaxWindow(maxWindow)
	decoder, ok := p.decoders.Get().(*zstd.Decoder)
	if ok {
		err = decoder.ResetWithOptions(from, window)
	} else {
		decoder, err = zstd.NewReader(from, window, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return nil, err
	}
	return &reader{pool: p, decoder: decoder}, nil
}

// A reader gives its decoder back at the end of its stream.
type reader struct {
	pool    *Pool
	decoder *zstd.Decoder // nil from then on
}

func (r *reader) Read(p []byte) (int, error) {
	if r.decoder == nil {
		return 0, io.EOF
	}
	n, err := r.decoder.Read(p)
	if err == io.EOF && r.decoder.Reset(nil) == nil { //nolint:errorlint // a wrapped EOF is a cut-off stream
		r.pool.decoders.Put(r.decoder)
		r.decoder = nil
	}
	return n, err
}
