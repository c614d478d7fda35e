package format

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"time"
)

// HeadLength is how much of a text decides its format.
const HeadLength = 64 << 10

// A Sample is what a format is told of a text: how it starts, and what the source wants of it.
type Sample struct {
	Label
	Settings
	// Head is up to HeadLength bytes, as UTF-8 without a byte order mark. More says that the text goes on.
	Head []byte
	More bool
	// IsFile says that the text is a local file. Unlike a response, that may be half written, is never
	// an error page, and cannot be asked for again.
	IsFile bool
	// Path holds the constant keys that records starts with.
	Path []string
	// HasFields says that time_path or id_path is set. Fields are the members of an event that they read.
	HasFields bool
	Fields    []string
}

// Settings holds the values of the keys that formats have of their own.
type Settings struct {
	Lines Lines
	// Columns, unless nil, names those of a CSV that has no header.
	Columns []string
}

// Trimmed returns the head without its leading space.
func (s Sample) Trimmed() []byte { return bytes.TrimLeft(s.Head, " \t\r\n") }

var (
	xmlStart  = regexp.MustCompile(`^<([\pL_?!]|$)`)
	jsonStart = regexp.MustCompile(`^(\{|\[[\s\[]*[{"])`)
	jsonBelow = regexp.MustCompile(`^.*\n\s*(\[\s*)?\{\s*"`)
)

// LooksLikeXML reports whether the text starts with a tag.
func (s Sample) LooksLikeXML() bool { return xmlStart.Match(s.Trimmed()) }

// LooksLikeJSON reports whether the text is JSON, or was meant to be.
func (s Sample) LooksLikeJSON() bool { return jsonStart.Match(s.Trimmed()) }

// HidesJSON reports whether a response is JSON below a stray line, and so would wrongly pass for lines.
func (s Sample) HidesJSON() bool { return !s.IsFile && !s.Says("log") && jsonBelow.Match(s.Trimmed()) }

// A Label is what a text says of itself. Servers get that wrong often, so its bytes count first.
type Label struct {
	MediaType string
	Charset   string
	Name      string    // of the file, or the URL's path
	Modified  time.Time // of a local file
	// Sized says that the length of the text was known before it was sent, so it did not end in a server's error.
	Sized bool
}

// Rotation matches what rotating and compressing add to the name of a file.
var Rotation = regexp.MustCompile(`(?i)([._-][0-9][0-9t._-]*|\.old)?(\.gz|\.gzip|\.zst|\.zstd)?$`)

// Says reports whether the media type holds one of the words, or the name has it for an extension.
func (l Label) Says(words ...string) bool {
	var extension string
	if base := path.Base(l.Name); strings.Contains(base, ".") {
		extension = strings.ToLower(path.Ext(Rotation.ReplaceAllString(base, "")))
	}
	for _, word := range words {
		if strings.Contains(l.MediaType, word) || extension == "."+word {
			return true
		}
	}
	return false
}
