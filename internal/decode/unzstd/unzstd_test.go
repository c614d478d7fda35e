package unzstd

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func pack(t *testing.T, text string) []byte {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithSingleSegment(false))
	if err != nil {
		t.Fatal(err)
	}
	return encoder.EncodeAll([]byte(text), nil)
}

var pool Pool

func open(t *testing.T, packed []byte, maxWindow uint64) io.Reader {
	t.Helper()
	r, err := pool.NewReader(bytes.NewReader(packed), maxWindow)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantContent(t *testing.T, r io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(r); err != nil || string(got) != want {
		t.Fatalf("got %.40q and %v, want %.40q", got, err, want)
	}
}

func TestAReaderThatHasEndedTakesNothingOfTheNextStream(t *testing.T) {
	first := open(t, pack(t, "first"), 1<<20)
	wantContent(t, first, "first")
	second := open(t, pack(t, "second"), 1<<20)
	wantContent(t, first, "")
	wantContent(t, second, "second")
}

func TestEachStreamHasItsOwnLimit(t *testing.T) {
	text := strings.Repeat("event\n", 1<<19)
	packed := pack(t, text)
	for range 3 {
		wantContent(t, open(t, packed, 1<<20), text)
		if _, err := io.ReadAll(open(t, packed, 1<<19)); err == nil {
			t.Fatal("a window over the limit was taken")
		}
	}
}
