package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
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
	// maxZipFiles bounds the directory of a zip, which is held in memory.
	maxZipFiles = 65535
	// maxZstdWindow bounds the memory of a zstd stream. It is what the zstd command allows.
	maxZstdWindow = 128 << 20
)

func packing(data []byte) Compression {
	for magic, compression := range map[string]Compression{
		"\x1f\x8b": Gzip, "\x28\xb5\x2f\xfd": Zstd, "PK\x03\x04": Zip, "PK\x05\x06": Zip,
	} {
		if bytes.HasPrefix(data, []byte(magic)) {
			return compression
		}
	}
	return Uncompressed
}

// An unpacker finds the documents in a body: itself, or what it holds. Each goes to visit as UTF-8.
type unpacker struct {
	ctx    context.Context
	dir    string
	limit  int64
	unused int64 // of the limit
	visit  func(text *spool, l label) error
}

// body goes by the bytes even when a compression is given, as Content-Encoding may have undone it.
func (u *unpacker) body(s *spool, l label, given Compression) error {
	if given == Uncompressed {
		return u.text(s, l)
	}
	return u.layer(s, l, 0)
}

func (u *unpacker) layer(s *spool, l label, depth int) error {
	compression := packing(s.data)
	switch {
	case compression == Uncompressed:
		return u.text(s, l)
	case depth == maxLayers:
		return fmt.Errorf("the body is packed more than %d times", maxLayers)
	case compression == Zip:
		return u.zip(s, l, depth)
	}
	var stream io.ReadCloser
	var err error
	if compression == Gzip {
		stream, err = gzip.NewReader(s.reader())
	} else {
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(s.reader(), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		stream = decoder.IOReadCloser()
	}
	if err != nil {
		return fmt.Errorf("the %s data is damaged: %w", compression, err)
	}
	return u.inner(stream, string(compression), l.unpacked(), depth)
}

// inner spools and reads what one layer holds.
func (u *unpacker) inner(stream io.ReadCloser, what string, l label, depth int) error {
	defer stream.Close()
	s, err := fill(interruptible{u.ctx, stream}, u.unused, u.dir)
	if damage, ok := errors.AsType[*ReadError](err); ok {
		return fmt.Errorf("the %s data is damaged or cut off, %d bytes into its content: %w", what, damage.after, damage.err)
	} else if errors.Is(err, ErrTooLarge) {
		return tooLarge(u.limit)
	} else if err != nil {
		return err
	}
	defer s.close()
	u.unused -= int64(len(s.data))
	return u.layer(s, l, depth+1)
}

func (u *unpacker) zip(s *spool, outer label, depth int) error {
	files := 0
	for start := 0; start < len(s.data); start += stride {
		files += bytes.Count(s.data[start:min(start+stride, len(s.data))], []byte("PK\x01\x02"))
		s.release(start)
	}
	if files > maxZipFiles {
		return fmt.Errorf("the zip holds more than %d files", maxZipFiles)
	}
	archive, err := zip.NewReader(s.reader(), int64(len(s.data)))
	if err != nil {
		return fmt.Errorf("the zip is damaged or cut off: %w", err)
	}
	for _, file := range archive.File {
		if file.FileInfo().IsDir() || strings.HasPrefix(file.Name, "__MACOSX/") || strings.HasSuffix(file.Name, ".DS_Store") {
			continue
		}
		if file.UncompressedSize64 > uint64(u.unused) {
			return tooLarge(u.limit)
		}
		stream, err := file.Open()
		if err == nil {
			err = u.inner(stream, "zip", label{charset: outer.charset, name: strings.ToLower(file.Name)}, depth)
		}
		if err != nil {
			return fmt.Errorf("%q in the zip: %w", file.Name, err)
		}
	}
	return nil
}

// text decodes by the byte order mark, else by the declared charset.
func (u *unpacker) text(s *spool, l label) error {
	declared, err := htmlindex.Get(l.charset)
	if err != nil || declared == unicode.UTF8 {
		if !bytes.HasPrefix(s.data, []byte("\xff\xfe")) && !bytes.HasPrefix(s.data, []byte("\xfe\xff")) {
			return u.visit(s, l)
		}
		declared = encoding.Nop
	}
	const mostGrowth = 3 // bytes of UTF-8 for one of any charset
	decoded, err := fill(transform.NewReader(s.reader(), unicode.BOMOverride(declared.NewDecoder())), mostGrowth*u.limit, u.dir)
	if err != nil {
		return err
	}
	defer decoded.close()
	l.charset = "utf-8"
	return u.visit(decoded, l)
}

// interruptible ends long work on a body that has already arrived.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
