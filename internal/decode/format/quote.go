package format

import (
	"bytes"
	"unicode/utf8"
)

// AppendQuoted appends text as a JSON string. Whoever reads it next sees to UTF-8.
func AppendQuoted[T string | []byte](out []byte, text T) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf || c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		if short := bytes.IndexByte([]byte("\"\\\n\r\t"), c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}

// Separate readies the open object that out ends in for one more member.
func Separate(out []byte) []byte {
	if out[len(out)-1] == '{' {
		return out
	}
	return append(out, ',')
}

// AppendName starts a member of the open object that out ends in.
func AppendName(out []byte, name string) []byte {
	return append(AppendQuoted(Separate(out), name), ':')
}
