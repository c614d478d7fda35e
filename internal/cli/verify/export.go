// Package verify compares the events that an API has with an export of a destination.
package verify

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
	"http_loader/internal/decode/unzstd"
)

// A WrongFileError says why an export proves nothing.
type WrongFileError struct{ error }

func (e WrongFileError) Unwrap() error { return e.error }

func wrongFile(text string, args ...any) error { return WrongFileError{fmt.Errorf(text, args...)} }

// An Export is a file of what a destination holds.
type Export struct {
	// Column, unless empty, is the name or the number of the one that has the ids.
	Column string
	// MayLackAll lets it hold none of the API's ids, which is otherwise taken for a mistake.
	MayLackAll bool

	text *bufio.Reader
	head []byte // good until text is read
}

// jsonStart tells JSON from a list of ids such as {GUID} or [x].
var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[-\d"{\[\]])`)

// Open reads the start of a file, so that most wrong ones are refused before the API is asked.
func (e *Export) Open(file io.Reader) error {
	stream, err := (&decode.Reader{Decoders: &unzstd.Pool{}, MaxSize: format.MaxValue}).Open(file)
	if err != nil {
		return WrongFileError{err}
	}
	e.text = bufio.NewReaderSize(stream, format.HeadLength)
	const byteOrderMark = "\uFEFF"
	if start, _ := e.text.Peek(len(byteOrderMark)); string(start) == byteOrderMark { // the next Peek meets an error again
		_, _ = e.text.Discard(len(start))
	}
	e.head, err = e.text.Peek(format.HeadLength)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return wrongFile("it cannot be read: %w", err)
	case bytes.HasPrefix(e.head, []byte("PK\x03\x04")):
		return wrongFile("it is a workbook or a zip archive; save it as CSV, or unpack it")
	case bytes.Count(e.head, []byte{0}) > max(1, len(e.head)/1000):
		return wrongFile("it is not text; export CSV, JSON or one id a line, as UTF-8 or with a byte order mark")
	case format.IsBlank(e.head) && err != nil && !e.MayLackAll:
		return wrongFile("it is empty, as after an export that failed; %s", adviceIfEmpty)
	}
	if line, below, _ := bytes.Cut(e.head, []byte("\n")); !jsonStart.Match(e.head) && jsonStart.Match(below) { // a tool's message
		_, _ = e.text.Discard(len(line) + 1) // it is buffered
		e.head = below
	}
	if jsonStart.Match(e.head) {
		return nil
	}
	return e.checkColumn()
}

const adviceIfEmpty = "if the destination does hold nothing of this range, add --allow-empty"

// read gives every value of the file to its column.
func (e *Export) read(ctx context.Context, all *columns) error {
	text := interruptible{ctx, e.text}
	var err error
	if jsonStart.Match(e.head) {
		err = readJSON(ctx, text, bytes.TrimSpace(e.head)[0] == '[', all)
	} else {
		err = readTable(text, e.cells(), all)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return wrongFile("it is damaged or cut off: %w", err)
	}
	return nil
}

type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.from.Read(p)
}
