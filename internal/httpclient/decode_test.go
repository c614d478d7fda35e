package httpclient

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const events = `{"id":1,"action":"login"}` + "\n" + `{"id":2,"action":"logout"}` + "\n"

func compressed(format, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	say(w, text)
	w.Close()
	return out.String()
}

// mirror answers with the request's body, labelled with ?encoding, and promises ?missing bytes more.
func mirror(w http.ResponseWriter, r *http.Request) {
	body := bodyOf(r)
	missing, _ := strconv.Atoi(r.FormValue("missing"))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+missing))
	w.Header().Set("Content-Encoding", r.FormValue("encoding"))
	say(w, body)
}

var encodingOf = map[string]string{"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "zstd": "zstd"}

func TestDecodesContentEncoding(t *testing.T) {
	f := newFixture(t, serve(t, mirror)).start()
	for format, encoding := range encodingOf {
		r := f.request("/?encoding="+encoding, compressed(format, events))
		f.expect(r, 200, events)
		r.Header.Set("Accept-Encoding", encoding)
		f.expect(r, 200, events)
		f.get("/?encoding="+encoding, "")
	}
	f.expect(f.request("/?encoding=X-Gzip", compressed("gzip", "a")+compressed("gzip", "b")), 200, "ab")
	f.expect(f.request("/?encoding=zstd,+gzip", compressed("gzip", compressed("zstd", events))), 200, events)
	f.expect(f.request("/?encoding=identity", events), 200, events)

	_ = f.fails(f.request("/?encoding=br", "x"), `the Content-Encoding "br" is not supported`)
	_ = f.fails(f.request("/?encoding=gzip", events), "gzip: invalid header")
	_ = f.fails(f.request("/?encoding=deflate", compressed("zlib", "a")+"b"), "more data follows the deflate stream")
	_ = f.fails(f.request("/?encoding=gzip,gzip,gzip,gzip", "x"), "4 layers of Content-Encoding")
}

func TestACutOffBodyIsAnError(t *testing.T) {
	f := newFixture(t, serve(t, mirror)).start()
	err := f.fails(f.request("/?missing=1", events), "reading the body: cut off")
	equal(t, "is io.ErrUnexpectedEOF", errors.Is(err, io.ErrUnexpectedEOF), true)

	for format, encoding := range encodingOf {
		whole := compressed(format, events)
		for n := 1; n < len(whole); n++ {
			_ = f.fails(f.request("/?encoding="+encoding, whole[:n]), "reading the body")
			f.get("/", "") // keeps the breaker closed
		}
		_ = f.fails(f.request("/?missing=1&encoding="+encoding, whole), "cut off")
		_ = f.fails(f.request("/?missing=1&encoding="+encoding, ""), "cut off")
	}
}

func BenchmarkDownload(b *testing.B) {
	body := []byte(strings.Repeat(events, 1<<20))
	f := newFixture(b, serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })).start()
	buffer := make([]byte, 64<<10)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		resp, err := f.Do(b.Context(), f.request("/", ""))
		must(b, err)
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, resp.Body, buffer)
		must(b, err)
		resp.Body.Close()
	}
}
