package decode

import (
	"bytes"

	"github.com/tinylib/msgp/msgp"
)

// First returns the first record of data, and the rest. The record is empty unless it is of that encoding.
func First(encoding Encoding, data []byte) (record, rest []byte) {
	length := 0
	switch {
	case encoding == JSONLines && bytes.HasPrefix(data, []byte("{")):
		length = bytes.IndexByte(data, '\n') + 1
	case encoding == MsgPack && msgp.NextType(data) == msgp.ArrayType:
		if rest, err := msgp.Skip(data); err == nil {
			length = len(data) - len(rest)
		}
	}
	return data[:length], data[length:]
}
