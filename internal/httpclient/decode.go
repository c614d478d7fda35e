package httpclient

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"http_loader/internal/decode/unzstd"
)

const (
	acceptEncoding = "gzip, zstd"

	// maxZstdWindow bounds the memory that a server can make us take. HTTP allows it 8 MiB.
	maxZstdWindow = 64 << 20

	// maxEncodings does the same for stacked encodings.
	maxEncodings = 3
)

// A decoder undoes Content-Encoding, whoever asked for it.
type decoder struct {
	next http.RoundTripper
	zstd *unzstd.Pool
}

func (d decoder) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := d.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	list := strings.ToLower(strings.Join(resp.Header["Content-Encoding"], ","))
	encodings := strings.Fields(strings.ReplaceAll(list, ",", " "))
	encodings = slices.DeleteFunc(encodings, func(e string) bool { return e == "identity" })
	if len(encodings) > maxEncodings {
		resp.Body.Close()
		return nil, fmt.Errorf("the response has %d layers of Content-Encoding", len(encodings))
	}
	for _, encoding := range slices.Backward(encodings) {
		resp.Body = &decodedBody{ReadCloser: resp.Body, decoder: d, encoding: encoding}
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.ContentLength, resp.Uncompressed = -1, true
	}
	return resp, nil
}

// A decodedBody starts on its first read, so that a status arrives whatever its body is like.
type decodedBody struct {
	io.ReadCloser
	decoder
	encoding string
	raw      *bufio.Reader
	decoded  io.Reader
	err      error
}

func (b *decodedBody) Read(p []byte) (n int, err error) {
	if b.raw == nil {
		b.raw = bufio.NewReaderSize(b.ReadCloser, readBuffer)
		b.decoded, b.err = b.decompress(b.encoding, b.raw)
	}
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.decoded.Read(p)
	if b.err == io.EOF { //nolint:errorlint // only the bare value is a clean end
		b.err = b.end()
	}
	return n, b.err
}

// end checks that the body ends where its compressed stream does: more could be events.
func (b *decodedBody) end() error {
	if _, err := b.raw.Peek(1); err != nil {
		return err
	}
	return fmt.Errorf("more data follows the %s stream", b.encoding)
}

// decompress returns io.EOF for an empty body.
func (d decoder) decompress(encoding string, r *bufio.Reader) (io.Reader, error) {
	head, err := r.Peek(2)
	if err != nil && (err != io.EOF || len(head) == 0) {
		return nil, err
	}
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		// The name means zlib, but some servers leave out its wrapping.
		if len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(r)
		}
		return flate.NewReader(r), nil
	case "zstd":
		return d.zstd.NewReader(r, maxZstdWindow)
	}
	return nil, fmt.Errorf("the Content-Encoding %.40q is not supported, only gzip, deflate and zstd are", encoding)
}
