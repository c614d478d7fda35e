package decode

import (
	"slices"
	"strings"
	"testing"
)

// However a body is cut, only whole lines and whole objects leave, and nothing but space is lost.
func FuzzLineFramer(f *testing.F) {
	f.Add("oops\n{\"a\":{}}\r\n\n[1]\n{\"b\":\"}\"}{\"c\"", uint8(0))
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		var framer LineFramer
		squeeze := func(text string) string {
			return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToValidUTF8(text, ""), byteOrderMark, "")), "")
		}
		var arrived, given []byte
		for piece := range slices.Chunk([]byte(body), int(size)+1) {
			framer.Add(piece)
			arrived = append(arrived, piece...)
			for frame, whole := framer.Next(); whole; frame, whole = framer.Next() {
				given = append(append(given, frame.Data...), '\n')
				if !IsJSONValue(frame.Data) && !strings.Contains(strings.ReplaceAll(string(arrived), "\r", ""), strings.ReplaceAll(string(frame.Data), "\r", "")+"\n") {
					t.Errorf("%q left before its line had ended", frame.Data)
				}
			}
		}
		if held := string(framer.early.Rest()) + string(framer.lines.Rest()); squeeze(string(given)+held) != squeeze(body) {
			t.Errorf("%q has left and %q is held", given, held)
		}
	})
}
