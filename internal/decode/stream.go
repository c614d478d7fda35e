package decode

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Compression is how a body is packed.
type Compression string

// The values of the key compression.
const (
	AutoCompression Compression = "auto"
	Uncompressed    Compression = "none"
	Gzip            Compression = "gzip"
	Zstd            Compression = "zstd"
	Zip             Compression = "zip"
)

const (
	// maxLayers is how many times a body may be packed, as gzip files in a zip are twice.
	maxLayers = 3
	// maxZstdWindow bounds the memory of a zstd stream. It is what the zstd command allows.
	maxZstdWindow = 128 << 20
	// magicLength is how many bytes tell a compression or a byte order mark.
	magicLength = 4
)

var errTooManyLayers = fmt.Errorf("it is packed more than %d times", maxLayers)

// packing tells the compression by the first bytes, even when one is configured, as Content-Encoding may have undone it.
func (r *Reader) packing(data []byte) Compression {
	const zstdFrame, zstdSkippableFrame = "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"
	switch magic := string(data[:min(len(data), magicLength)]); {
	case r.Compression == Uncompressed:
	case len(magic) >= 2 && magic[:2] == "\x1f\x8b":
		return Gzip
	case magic == zstdSkippableFrame || len(magic) >= 2 && magic == zstdFrame[:len(magic)]:
		return Zstd
	case magic == "PK\x03\x04" || magic == "PK\x05\x06":
		return Zip
	}
	return Uncompressed
}

// decompress returns a reader that starts no goroutine, and so needs no closing.
func (r *Reader) decompress(compression Compression, from io.Reader) (stream io.Reader, err error) {
	if compression == Gzip {
		stream, err = gzip.NewReader(from)
	} else {
		stream, err = r.Decoders.NewReader(from, maxZstdWindow)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s data is damaged or cut off in its header: %w", compression, err)
	}
	return stream, nil
}

// CheckCharset refuses a name that is not that of a charset which can be read.
func CheckCharset(name string) error {
	if _, err := htmlindex.Get(name); err != nil {
		return fmt.Errorf("%q is not a charset such as utf-8, windows-1252, utf-16le or shift_jis", name)
	}
	return nil
}

// decoderOf goes by the byte order mark, else by the charset. It returns nil for UTF-8.
func decoderOf(data []byte, charset string) transform.Transformer {
	declared, err := htmlindex.Get(charset)
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.BOMOverride(transform.Nop)
	case err != nil, declared == unicode.UTF8, bytes.HasPrefix(data, []byte(byteOrderMark)):
		return nil
	}
	return declared.NewDecoder()
}

// A Stream is the content of a file, without its gzip or zstd, and as UTF-8. A zip is left as it is.
type Stream struct {
	*bufio.Reader
	// Packed and Recoded say what is undone. With neither, the content is the file's own bytes.
	Packed, Recoded bool
	// Hole counts the NULs that are left out at its start. A program leaves those when it writes on
	// at its old offset in a file that was truncated.
	Hole int64
}

// Open returns the content of a file.
func (r *Reader) Open(file io.Reader) (*Stream, error) {
	s := &Stream{Reader: bufio.NewReader(file)}
	for depth := 0; ; depth++ {
		magic, err := s.magic(r.MaxSize)
		if err != nil {
			return nil, err
		}
		compression := r.packing(magic)
		if compression == Uncompressed || compression == Zip {
			if decoder := decoderOf(magic, r.Charset); decoder != nil && compression != Zip {
				s.Reader, s.Recoded = bufio.NewReader(transform.NewReader(s.Reader, decoder)), true
			}
			return s, nil
		}
		if depth == maxLayers {
			return nil, errTooManyLayers
		}
		inner, err := r.decompress(compression, s.Reader)
		if err != nil {
			return nil, err
		}
		s.Reader, s.Packed = bufio.NewReader(inner), true
	}
}

// magic passes over a hole of up to limit bytes, and returns the first bytes after it.
func (s *Stream) magic(limit int64) ([]byte, error) {
	magic, err := s.Peek(magicLength)
	for inHole := string(magic) == hole; inHole; inHole = len(magic) > 0 && magic[0] == 0 {
		buffered, _ := s.Peek(s.Buffered())
		skipped, _ := s.Discard(leadingNULs(buffered))
		s.Hole += int64(skipped)
		if s.Hole > limit {
			return nil, tooLarge(limit)
		}
		magic, err = s.Peek(magicLength)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return magic, err
}
