package decode

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"http_loader/storage"
)

// A datedEvent is what is noted of a record for the ledger of hours.
type datedEvent struct {
	nanos  int64 // 0 for one that has only the time of its fetching
	digest uint64
}

// note adds a record to those that EachEvent visits. The id is the zero one unless events are identified.
func (w *writer) note(t time.Time, id storage.ID, text []byte) {
	event := datedEvent{digest: binary.BigEndian.Uint64(id[:])}
	if !w.Identify {
		event.digest = uint64(len(text))<<32 | uint64(crc32.Checksum(text, castagnoli))
	}
	if t != w.now || !w.DefaultTime.IsZero() {
		event.nanos = t.UnixNano()
	}
	w.batch.events = append(w.batch.events, event)
}

// EachEvent visits the records of a Dated reader that have a time of their own, or their item's. The i is the record's
// place, as in IDs. Its digest is the same on every run: it comes of the event's id, else of its text.
func (b *Batch) EachEvent(visit func(i int, at time.Time, digest uint64, kept bool)) {
	if b == nil {
		return
	}
	for i, event := range b.events {
		if event.nanos != 0 {
			visit(i, time.Unix(0, event.nanos).UTC(), event.digest, b.dropped == nil || !b.dropped[i])
		}
	}
}
