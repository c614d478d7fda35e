package decode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A Format is how a body is written.
type Format string

// The values of the key format.
const (
	AutoFormat Format = "auto"
	JSON       Format = "json"
	NDJSON     Format = "ndjson"
	CSV        Format = "csv"
	XML        Format = "xml"
	Text       Format = "text"
)

// sniffLength is how much of a body decides its format.
const sniffLength = 64 << 10

func headOf(text []byte) []byte { return text[:min(len(text), sniffLength)] }

func trimStart(text []byte) []byte { return bytes.TrimLeft(text, " \t\r\n") }

// A label is what a body says of itself. Servers get that wrong often, so its bytes count first.
type label struct {
	mediaType string
	charset   string
	name      string // of the file, or the URL's path
}

func newLabel(contentType, name string) label {
	mediaType, params, _ := mime.ParseMediaType(contentType) // a malformed one says nothing
	return label{mediaType: mediaType, charset: params["charset"], name: name}
}

// Rotation matches what rotating and compressing add to the name of a file.
var Rotation = regexp.MustCompile(`(?i)([._-][0-9][0-9t._-]*|\.old)?(\.gz|\.gzip|\.zst|\.zstd)?$`)

// says reports whether the media type holds one of the words, or the name has it for an extension.
func (l label) says(words ...string) bool {
	var extension string
	if base := path.Base(l.name); strings.Contains(base, ".") {
		extension = strings.ToLower(path.Ext(Rotation.ReplaceAllString(base, "")))
	}
	for _, word := range words {
		if strings.Contains(l.mediaType, word) || extension == "."+word {
			return true
		}
	}
	return false
}

func (l label) unreadable(why error) error {
	return fmt.Errorf("the body, of content type %q, cannot be read: %w", l.mediaType, why)
}

func (l label) saysNDJSON() bool { return l.says("ndjson", "jsonl") }

func (l label) saysCSV() bool { return l.says("csv", "tsv", "tab-separated") }

var (
	htmlStart = regexp.MustCompile(`(?is)^(<\?xml.*?\?>|<!--.*?-->|\s)*` +
		`<(!doctype\s+html|html|head|body|meta|script|form|title|h[1-3]|p|div|center|br)[\s/>]`)
	xmlStart = regexp.MustCompile(`^<([\pL_?!]|$)`)
	// binaryStart matches what has few control bytes at its start, and still is no text.
	binaryStart = regexp.MustCompile(`^(BZh[1-9]1AY|%PDF-|PK\x03|\x1f)`)
	// jsonStart matches what is JSON or was meant to be.
	jsonStart = regexp.MustCompile(`^(\{|\[[\s\[]*[{"])`)
	// jsonBelow matches JSON under a line that is not, which would pass for text.
	jsonBelow = regexp.MustCompile(`^.*\n\s*(\[\s*)?\{\s*"`)

	errHTML = errors.New("the body is an HTML page, not data: a login or maintenance page?")
)

func isHTML(head []byte) bool {
	return bytes.HasPrefix(head, []byte("<")) && htmlStart.Match(head[:min(len(head), 4096)])
}

// refuseBinary keeps images and archives from becoming records. A text may have a stray control byte, but
// in packed data they are one in ten.
func refuseBinary(head []byte) error {
	head = head[:min(len(head), 512)]
	controls := 0
	for _, c := range head {
		if c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c)) {
			controls++
		}
	}
	if (controls <= max(1, len(head)/20) || utf8.Valid(head) && bytes.IndexByte(head, 0) < 0) && !binaryStart.Match(head) {
		return nil
	}
	return errors.New("it is binary data: neither text, nor gzip, zstd or zip (for UTF-16 without a byte order mark, set charset)")
}

// firstValue returns what follows the JSON value that a text starts with, or the fault in that value.
func firstValue(head []byte) (rest []byte, fault *syntaxError) {
	s := newScanner(context.Background(), head, nil)
	err := catch(func() { rest = head[s.skip(0):] })
	fault, _ = errors.AsType[*syntaxError](err) // what is over a limit is JSON all the same
	return rest, fault
}

// startsAsJSON tells an array from a line of text such as "[2026-01-31 12:00] started".
func startsAsJSON(head []byte) bool {
	if !bytes.HasPrefix(head, []byte("[")) || jsonStart.Match(head) {
		return jsonStart.Match(head) || string(bytes.TrimSpace(head)) == "null"
	}
	rest, fault := firstValue(head)
	if fault != nil {
		return fault.cutOff
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return isBlank(line)
}

// detect returns the format of a body that is not empty. A server's apology must not pass for events,
// or for a table without any, so anything but JSON needs some evidence.
func (g *reading) detect(text []byte, l label) (Format, error) {
	head := trimStart(headOf(text))
	if g.to.Format == AutoFormat && bytes.HasPrefix(head, []byte(`{"`)) && !l.saysNDJSON() {
		return JSON, nil // as nearly all are
	}
	if err := refuseBinary(head); err != nil {
		return "", l.unreadable(err)
	}
	given, couldBeRows := g.to.Format, len(g.path) == 0
	switch {
	case isHTML(head):
		return "", errHTML
	case given == CSV || given == AutoFormat && couldBeRows && l.saysCSV() && !startsAsJSON(head) && !xmlStart.Match(head):
		return CSV, refuseApology(head)
	case given != AutoFormat:
		return given, nil
	case len(head) == 0 || startsAsJSON(head):
		if l.saysNDJSON() {
			return NDJSON, nil
		}
		return JSON, nil
	case xmlStart.Match(head):
		return XML, nil
	case !couldBeRows || jsonBelow.Match(head) && !l.says("log"):
	case !l.says("log") && sampleOf(head).isTable(true):
		return CSV, nil
	case l.says("json", "html") || g.to.Time != nil || g.to.ID != nil: // a line has no members for those to read
	case l.says("log") || bytes.ContainsAny(bytes.TrimSpace(head), "\r\n"):
		return Text, nil
	}
	return "", fmt.Errorf("the body is not JSON (its content type is %q); if it holds events, set format", l.mediaType)
}

// refuseApology fails a body that would be read as a header with no rows, or as nonsense.
func refuseApology(head []byte) error {
	line := bytes.TrimSpace(head)
	sentence := !bytes.ContainsAny(line, separators+"\r\n") && bytes.Contains(line, []byte(" "))
	if sentence || jsonStart.Match(head) || xmlStart.Match(head) {
		return errors.New("the body is not the CSV that was expected, but JSON, XML or one line of text")
	}
	return nil
}
