package decode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/transform"

	"http_loader/internal/decode/format"
	"http_loader/internal/decode/xmlformat"
)

// maxZipFiles bounds the directory of a zip, which is held in memory.
const maxZipFiles = 65535

// An unpacker finds the documents in a body: itself, or what it holds. Each goes to visit as UTF-8.
type unpacker struct {
	*Reader
	ctx    context.Context
	unused int64 // of MaxSize, which all layers and files share
	visit  func(text *spool, l format.Label) error
}

func (u *unpacker) layer(s *spool, l format.Label, depth int) error {
	compression := u.packing(s.data)
	switch {
	case compression == Uncompressed:
		return u.text(s, l)
	case depth == maxLayers:
		return errTooManyLayers
	case compression == Zip:
		return u.zip(s, l, depth)
	}
	stream, err := u.decompress(compression, s.reader())
	if err != nil {
		return err
	}
	return u.inner(stream, compression, l, depth)
}

// inner spools and reads what one layer holds.
func (u *unpacker) inner(stream io.Reader, from Compression, l format.Label, depth int) error {
	s, err := fill(interruptible{u.ctx, stream}, u.unused, u.Dir)
	switch damage, ok := errors.AsType[*ReadError](err); {
	case ok && damage.after >= 0:
		return fmt.Errorf("the %s data is damaged or cut off, %d bytes into its content: %w", from, damage.after, damage.err)
	case errors.Is(err, ErrTooLarge):
		return tooLarge(u.MaxSize)
	case err != nil:
		return err
	}
	defer s.close()
	u.unused -= int64(len(s.data))
	l.Sized = true
	return u.layer(s, l, depth+1)
}

func (u *unpacker) zip(s *spool, outer format.Label, depth int) error {
	archive, err := openZip(s)
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if file.FileInfo().IsDir() || isDesktopFile(file.Name) {
			continue
		}
		if file.UncompressedSize64 > uint64(u.unused) {
			return tooLarge(u.MaxSize)
		}
		stream, err := file.Open()
		if err == nil {
			err = u.inner(stream, Zip, format.Label{Charset: outer.Charset, Name: file.Name, Modified: outer.Modified}, depth)
			_ = stream.Close() // it was only read
		}
		if err != nil {
			return fmt.Errorf("%q in the zip: %w", file.Name, err)
		}
	}
	return nil
}

func openZip(s *spool) (*zip.Reader, error) {
	const directoryEntry, encrypted = "PK\x01\x02", 1
	files := 0
	for start := 0; start < len(s.data); start += stride {
		files += bytes.Count(s.data[start:min(start+stride, len(s.data))], []byte(directoryEntry))
		s.release(start)
	}
	if files > maxZipFiles {
		return nil, fmt.Errorf("the zip holds more than %d files", maxZipFiles)
	}
	archive, err := zip.NewReader(s, int64(len(s.data)))
	if err != nil {
		return nil, fmt.Errorf("the zip is damaged or cut off within its %d bytes: %w", len(s.data), err)
	}
	for _, file := range archive.File {
		switch {
		case file.Name == "[Content_Types].xml" || file.Name == "META-INF/manifest.xml":
			return nil, errors.New("it is a spreadsheet or another office document; export it as CSV")
		case file.Flags&encrypted != 0:
			return nil, errors.New("the zip is encrypted")
		}
	}
	return archive, nil
}

// isDesktopFile reports whether a desktop put a file in a zip unasked.
func isDesktopFile(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(name, "__MACOSX/") || base == ".DS_Store" || base == "Thumbs.db" || base == "desktop.ini"
}

func (u *unpacker) text(s *spool, l format.Label) error {
	l.Charset = cmp.Or(u.Charset, l.Charset, xmlformat.Charset(headOf(s.data)))
	decoder := decoderOf(s.data, l.Charset)
	if decoder == nil {
		return u.visit(s, l)
	}
	decoded, err := fill(interruptible{u.ctx, transform.NewReader(s.reader(), decoder)}, u.maxDerived(), u.Dir)
	if err != nil {
		return err
	}
	defer decoded.close()
	l.Charset = "utf-8"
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
