package deadletter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// eventStart begins [[time, metadata], record]. The time follows, as 4 bytes of seconds and 4 of nanoseconds.
var eventStart = []byte{0x92, 0x92, 0xd7, 0}

var errNoEvent = errors.New("it is not one log event of Fluent Bit")

// DecodeEvent returns the time of an Event's Data, and its record as JSON.
func DecodeEvent(data []byte) (at time.Time, record string, err error) {
	rest, found := bytes.CutPrefix(data, eventStart)
	if !found || len(rest) < 8 {
		return time.Time{}, "", errNoEvent
	}
	at = time.Unix(int64(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))).UTC()
	packed, err := msgp.Skip(rest[8:]) // the metadata
	if err != nil {
		return time.Time{}, "", errNoEvent
	}
	if after, err := msgp.Skip(packed); err != nil || len(after) > 0 {
		return time.Time{}, "", errNoEvent
	}
	var text strings.Builder
	_, err = msgp.UnmarshalAsJSON(&text, packed)
	return at, text.String(), err
}
