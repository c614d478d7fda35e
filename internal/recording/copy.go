package recording

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/storage"
)

const (
	// A text is masked a chunk at a time. Its last part, which is longer than any secret, goes with the next.
	chunkSize, chunkOverlap = 256 << 10, 16 << 10
	// maxZips bounds the zips within each other, and maxDirectory the bytes of one's directory, which is held in memory.
	maxZips, maxDirectory = 3, 16 << 20

	byteOrderMark = "\ufeff"
)

var (
	errBinary  = errors.New("a body holds binary data, in which secrets cannot be masked")
	errTooDeep = errors.New("a body holds too many zips within each other")

	xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`)
)

// A copier copies one body with its secrets masked, in a form that a source reads as it did the original.
type copier struct {
	mask    func(string) string
	charset string // as the config or the response gives it
	dir     string // for a zip, while it is read
	unused  int64  // of max_response_size
}

func newCopier(bodies source.Bodies, response http.Header, dir string, mask func(string) string) *copier {
	_, contentType, _ := mime.ParseMediaType(response.Get("Content-Type")) // a malformed one says nothing
	return &copier{mask: mask, charset: cmp.Or(bodies.Charset, contentType["charset"]), dir: dir, unused: bodies.MaxSize}
}

func (c *copier) copy(to io.Writer, from io.Reader, zips int) (err error) {
	content, err := (&decode.Reader{MaxSize: c.unused}).Open(from)
	if err != nil {
		return err
	}
	if content.Packed {
		packer := gzip.NewWriter(to)
		defer func() { err = errors.Join(err, packer.Close()) }()
		to = packer
	}
	head, err := content.Peek(256)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case content.Recoded: // from UTF-16, and our mark stands over any charset as the original's did
		return c.text(to, io.MultiReader(strings.NewReader(byteOrderMark), content), nil)
	case decode.IsZip(head):
		return c.zip(to, content, zips)
	}
	return c.text(to, content, c.encodingOf(head))
}

// encodingOf returns nil for UTF-8.
func (c *copier) encodingOf(head []byte) encoding.Encoding {
	name := c.charset
	if declared := xmlEncoding.FindSubmatch(head); name == "" && declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf-16")) {
		name = string(declared[1])
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == unicode.UTF8 || bytes.HasPrefix(head, []byte(byteOrderMark)) {
		return nil
	}
	return found
}

// text masks a text in another charset twice, as servers give that name to UTF-8 too.
func (c *copier) text(to io.Writer, from io.Reader, charset encoding.Encoding) error {
	from = counted{from, &c.unused}
	if charset != nil {
		from = transform.NewReader(&masker{from: from, mask: c.mask}, charset.NewDecoder())
	}
	from = &masker{from: from, mask: c.mask, textOnly: true}
	if charset != nil {
		from = transform.NewReader(from, charset.NewEncoder())
	}
	_, err := io.Copy(to, from)
	return err
}

// zip needs the end of its data first, so that waits in a file with no name, as a source's large body does.
func (c *copier) zip(to io.Writer, from io.Reader, zips int) error {
	if zips == maxZips {
		return errTooDeep
	}
	file, err := storage.Scratch(c.dir)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, counted{from, new(c.unused)})
	if err != nil {
		return err
	}
	spooled := &countedAt{file, maxDirectory}
	archive, err := zip.NewReader(spooled, size)
	if err != nil {
		return err
	}
	spooled.unused = math.MaxInt64
	packer := zip.NewWriter(to)
	for _, member := range archive.File {
		if err := c.member(packer, member, zips+1); err != nil {
			return err
		}
	}
	return packer.Close()
}

func (c *copier) member(packer *zip.Writer, member *zip.File, zips int) error {
	if member.FileInfo().IsDir() {
		return nil
	}
	from, err := member.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := packer.Create(c.mask(member.Name))
	if err != nil {
		return err
	}
	return c.copy(to, from, zips)
}

// counted and countedAt fail once the bytes that are left of a size limit are used up.
type counted struct {
	io.Reader
	unused *int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.unused -= int64(n)
	if *c.unused < 0 {
		return 0, decode.ErrTooLarge
	}
	return n, err
}

type countedAt struct {
	io.ReaderAt
	unused int64
}

func (c *countedAt) ReadAt(p []byte, offset int64) (int, error) {
	return counted{io.NewSectionReader(c.ReaderAt, offset, int64(len(p))), &c.unused}.Read(p)
}

// A masker reads a text with its secrets masked.
type masker struct {
	from     io.Reader
	mask     func(string) string
	textOnly bool

	ready, held string
	ended       bool
}

func (m *masker) Read(p []byte) (int, error) {
	for m.ready == "" {
		if m.ended {
			return 0, io.EOF
		}
		chunk, err := io.ReadAll(io.LimitReader(m.from, chunkSize))
		if err != nil {
			return 0, err
		}
		for stretch := range slices.Chunk(chunk, decode.BinaryStretch) {
			if m.textOnly && decode.IsBinary(stretch) {
				return 0, errBinary
			}
		}
		m.ready, m.held, m.ended = m.mask(m.held+string(chunk)), "", len(chunk) < chunkSize
		if end := max(0, len(m.ready)-chunkOverlap); !m.ended {
			m.ready, m.held = m.ready[:end], m.ready[end:]
		}
	}
	n := copy(p, m.ready)
	m.ready = m.ready[n:]
	return n, nil
}
