package decode

import (
	"bytes"

	"http_loader/internal/decode/format"
)

// A LineFramer is the format.Framer of NDJSON. Its zero value is ready for a body.
type LineFramer struct {
	lines format.LineBuffer
	// early holds the lines before the first that is JSON, which until then may be those of an error page.
	early      format.LineBuffer
	recognised bool
	// tried is the length at which the unfinished line was last found not to be whole.
	tried int
}

// Add implements format.Framer.
func (f *LineFramer) Add(data []byte) { f.lines.Add(data) }

// Held implements format.Framer.
func (f *LineFramer) Held() int { return len(f.early.Rest()) + len(bytes.TrimSpace(f.lines.Rest())) }

// Recognised implements format.Framer.
func (f *LineFramer) Recognised() bool { return f.recognised }

// Next implements format.Framer.
func (f *LineFramer) Next() (format.Frame, bool) {
	for !f.recognised {
		line, whole := f.line()
		if !whole {
			return format.Frame{}, false
		}
		f.recognised = isOpener(line[0]) && isJSONValue(line)
		f.early.Add(line)
		f.early.Add([]byte("\n"))
	}
	if line, whole := f.early.Line(indexLF); whole {
		return format.Frame{Data: format.TrimLineEnd(line)}, true
	}
	line, whole := f.line()
	return format.Frame{Data: line}, whole
}

// line takes the next line that is not blank. An object that is whole does not wait for its line end.
func (f *LineFramer) line() ([]byte, bool) {
	for {
		line, whole := f.lines.Line(indexLF)
		if !whole && !f.restIsWhole() {
			return nil, false
		}
		if !whole {
			line = f.lines.Take(len(f.lines.Rest()))
		}
		line, f.tried = bytes.TrimPrefix(line, []byte(format.ByteOrderMark)), 0
		if !format.IsBlank(line) {
			return format.TrimLineEnd(line), true
		}
	}
}

// restIsWhole looks at a long line again only once that has doubled.
func (f *LineFramer) restIsWhole() bool {
	rest := f.lines.Rest()
	if len(rest) == 0 || rest[0] != '{' || !endsAsJSON(rest) || len(rest) > format.HeadLength && len(rest) < 2*f.tried {
		return false
	}
	f.tried = len(rest)
	return isJSONValue(rest)
}

func indexLF(text []byte) int { return bytes.IndexByte(text, '\n') }

// IsJSONValue reports whether a text is one whole object or array.
func IsJSONValue(text []byte) bool { return isJSONValue(text) }
