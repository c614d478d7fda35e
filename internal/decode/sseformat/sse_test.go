package sseformat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"http_loader/internal/decode/format"
)

// framesOf returns the events of a body that arrives in pieces of a size.
func framesOf(body string, size int) (frames []string) {
	var f Framer
	for piece := range slices.Chunk([]byte(body), size) {
		f.Add(piece)
		for frame, whole := f.Next(); whole; frame, whole = f.Next() {
			if frame.Data != nil {
				frames = append(frames, fmt.Sprintf("%s|%s|%s", frame.Name, frame.ID, frame.Data))
			}
		}
	}
	return frames
}

// standard follows the standard's steps on a whole body.
func standard(body string) (frames []string) {
	lines := regexp.MustCompile("\r\n|\r|\n").Split(strings.TrimPrefix(body, format.ByteOrderMark), -1)
	var name, id, data string
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data != "" {
				frames = append(frames, name+"|"+id+"|"+strings.TrimSuffix(data, "\n"))
			}
			name, id, data = "", "", ""
		case field == "event":
			name = value
		case field == "data":
			data += value + "\n"
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return frames
}

var examples = map[string][]string{
	"data: YHOO\ndata: +2\ndata: 10\n\n":                                {"||YHOO\n+2\n10"},
	": test\n\ndata: first\nid: 1\n\ndata:second\nid\n\ndata:  3rd\n\n": {"|1|first", "||second", "|| 3rd"},
	"data\n\ndata\ndata\n\ndata:":                                       {"||", "||\n"},
	"\uFEFFevent: a\r\ndata: 1\r\r\nevent: b\r\rdata: 2\n\r":            {"a||1", "||2"},
	"\uFEFF\uFEFFdata: 1\n\nid: \x00\nData: 2\ndata: 3\n\n":             {"||3"},
}

func TestEventsAreReadAsTheStandardSays(t *testing.T) {
	for body, want := range examples {
		for size := 1; size <= len(body); size++ {
			if got := framesOf(body, size); !slices.Equal(got, want) {
				t.Errorf("%q in pieces of %d gives %q, want %q", body, size, got, want)
			}
		}
	}
}

func FuzzFramer(f *testing.F) {
	for body := range examples {
		f.Add(body, uint8(2))
	}
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		if got, want := framesOf(body, int(size)+1), standard(body); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
