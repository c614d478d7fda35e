package record

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"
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

// A label is what a body says of itself. Servers get that wrong often, so its bytes count first.
type label struct {
	mediaType string
	charset   string
	name      string // of the file, or the URL's path
}

func newLabel(contentType, name string) label {
	mediaType, params, _ := mime.ParseMediaType(contentType) // a malformed one says nothing
	return label{mediaType: mediaType, charset: params["charset"], name: strings.ToLower(name)}
}

// unpacked returns the label of what a compressed body holds.
func (l label) unpacked() label {
	for _, extension := range []string{".gz", ".gzip", ".zst", ".zstd"} {
		l.name = strings.TrimSuffix(l.name, extension)
	}
	return l
}

// says reports whether the media type holds one of the words, or the name has it for an extension.
func (l label) says(words ...string) bool {
	for _, word := range words {
		if strings.Contains(l.mediaType, word) || path.Ext(l.name) == "."+word {
			return true
		}
	}
	return false
}

var errHTML = errors.New("the body is an HTML page, not data: a login or maintenance page?")

func isHTML(head []byte) bool {
	head = bytes.ToLower(head[:min(len(head), 512)])
	if !bytes.HasPrefix(head, []byte("<")) {
		return false
	}
	for _, tag := range []string{"html", "head>", "body>", "script", "form ", "title>", "h1>", "p>", "div"} {
		if bytes.HasPrefix(head[1:], []byte(tag)) {
			return true
		}
	}
	return bytes.Contains(head, []byte("<!doctype html")) || bytes.Contains(head, []byte("<html"))
}

// detect returns the format of a body that is not empty. A server's one line of apology must not pass
// for an event, so anything but JSON needs some evidence. Rows says that the records could be rows.
func detect(text []byte, l label, given Format, rows bool) (Format, error) {
	head := bytes.TrimLeft(text[:min(len(text), sniffLength)], " \t\r\n")
	switch {
	case isHTML(head):
		return "", errHTML
	case bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0 || bytes.HasPrefix(head, []byte("BZh")) && given != Text:
		return "", fmt.Errorf("the body is binary data that cannot be read; its content type is %q", l.mediaType)
	case given != AutoFormat:
		return given, nil
	case len(head) == 0 || startsAsJSON(head):
		if l.says("ndjson", "jsonl", "json-seq") {
			return NDJSON, nil
		}
		return JSON, nil
	case head[0] == '<':
		return XML, nil
	case !rows:
	case l.says("csv", "tsv", "tab-separated") || looksLikeTable(head):
		return CSV, nil
	case !l.says("json", "html") && (bytes.Contains(bytes.TrimSpace(head), []byte("\n")) || strings.HasSuffix(l.name, ".log")):
		return Text, nil
	}
	return "", fmt.Errorf("the body is not JSON (its content type is %q); if it holds events, set format", l.mediaType)
}

// startsAsJSON tells an array from a line of text such as "[2026-01-31 12:00] started".
func startsAsJSON(head []byte) bool {
	if head[0] != '[' {
		return head[0] == '{' || string(bytes.TrimSpace(head)) == "null"
	}
	rest := bytes.TrimLeft(bytes.TrimLeft(head[1:], " \t\r\n"), "0123456789")
	if len(rest) == 0 || strings.IndexByte(`{["`, rest[0]) >= 0 || rest[0] == ',' {
		return true
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasSuffix(bytes.TrimSpace(line), []byte("]")) && rest[0] == ']' || !bytes.Contains(line, []byte("] "))
}
