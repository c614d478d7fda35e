package source

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"http_loader/internal/decode"
	"http_loader/storage"
)

// A store only keeps the latest date of each id. So under on_change: deliver, an event has a head, which is dated
// anew with each change, and its content has an id that gets the same date. Content is the last that was delivered
// if and only if the two dates are equal.

// headStep is what the date of a head is rounded up to. Changes count on from there, and go into id_field, which
// thus stays the same for an event that is fetched again after going back.
const headStep = 1 << 10

// A history is the records of one step that have the same head, but for those that equal the one before.
type history struct {
	head    storage.ID
	records []int
	// contents has an id for each start of the history: its first record, its first two, and so on. Of a source that
	// shows no event twice, it has only the first.
	contents []storage.ID
}

// heads returns the head of each record.
func (c *Core) heads(records *decode.Batch) []storage.ID {
	ids := records.IDs()
	heads := make([]storage.ID, len(ids))
	for i, id := range ids {
		heads[i] = decode.DerivedID(id, 'h', nil)
	}
	if c.Config.Windowed { // a window shows the versions of an earlier time again, which is no change back
		records.EachEvent(func(i int, at time.Time, _ uint64, _ bool) {
			heads[i] = decode.DerivedID(ids[i], 'h', binary.BigEndian.AppendUint64(nil, uint64(at.UnixNano())))
		})
	}
	return heads
}

// DeliveryIDs returns for each record an id that is among the seen if the record has been delivered.
func (c *Core) DeliveryIDs(records *decode.Batch) []storage.ID {
	if c.Config.OnChange != DeliverChanges {
		return records.IDs()
	}
	ids := slices.Clone(records.IDs())
	for i, head := range c.heads(records) {
		if digest := records.Digests()[i]; digest != 0 {
			ids[i] = decode.VersionID(head, digest)
		}
	}
	return ids
}

// histories groups the records that have ids of their own, and drops those that are no change within the step.
func (c *Core) histories(records *decode.Batch) (all []history) {
	heads, digests := c.heads(records), records.Digests()
	rereads, places := c.Config.rereads(), make(map[storage.ID]int, len(heads))
	for i, head := range heads {
		n, has := places[head]
		switch {
		case digests[i] == 0:
		case !has:
			places[head] = len(all)
			all = append(all, history{head, []int{i}, []storage.ID{decode.VersionID(head, digests[i])}})
		case digests[last(all[n].records)] == digests[i]:
			records.Drop(i)
		default:
			all[n].records = append(all[n].records, i)
			if rereads {
				all[n].contents = append(all[n].contents, decode.VersionID(last(all[n].contents), digests[i]))
			}
		}
	}
	return all
}

func last[T any](list []T) T { return list[len(list)-1] }

// rereads reports whether a source is sure to be shown again what it has had. Any other may follow a cursor, and then
// the same changes in the same order have happened twice.
func (c *Config) rereads() bool {
	if c.Declared || c.Local {
		return c.Windowed
	}
	_, sameURL := c.URL.Constant()
	reads := c.requestReads()
	return sameURL && c.Body == nil && reads.Body == nil && !reads.ResponseHeader
}

// dropUnchanged is the sifting of on_change: deliver. The dates are those of the records' ids.
func (c *Core) dropUnchanged(ctx context.Context, step *Step, dates []uint32, dating *Dating) error {
	digests := step.Records.Digests()
	for i, id := range step.Records.IDs() {
		if digests[i] == 0 && dates[i] != 0 {
			step.Records.Drop(i)
		}
		dating.keep(step, id, digests[i], dates[i])
	}
	if c.Range != nil {
		c.Memory.SharedIDs = true // which tells verify that id_field goes by the content
	}
	histories := c.histories(step.Records)
	if len(histories) == 0 {
		return nil
	}
	var asked []storage.ID
	for _, h := range histories {
		asked = append(append(asked, h.head), h.contents...)
	}
	found, err := c.LookUp(ctx, asked)
	if err != nil {
		return err
	}
	for _, h := range histories {
		h.sift(step, found[0], found[1:1+len(h.contents)], dating)
		found = found[1+len(h.contents):]
	}
	return nil
}

// sift drops the start of a history that has been delivered, and has its end saved. It is given the dates of
// the head and of the contents.
func (h history) sift(step *Step, at uint32, dates []uint32, dating *Dating) {
	delivered := 0
	for n, date := range slices.Backward(dates) {
		if at != 0 && date == at {
			delivered = n + 1
			break
		}
	}
	ids, digests, fields := step.Records.IDs(), step.Records.Digests(), step.Records.FieldIDs()
	before, present := at, (dating.At/headStep+1)*headStep
	for n, i := range h.records {
		if n < delivered {
			step.Records.Drop(i)
			continue
		}
		field := decode.VersionID(ids[i], digests[i])
		if at != 0 {
			field = decode.DerivedID(field, 'n', binary.BigEndian.AppendUint32(nil, at))
		}
		if fields != nil {
			fields[i] = field
		}
		at++
		if at <= dating.stale || at == 1 {
			at = present
		}
	}
	if at < dating.stale {
		at = present
	}
	if at == before {
		return
	}
	content := decode.VersionID(h.head, digests[last(h.records)])
	step.Seen = append(step.Seen, storage.Sighting{ID: h.head, At: at}, storage.Sighting{ID: content, At: at})
	if len(h.contents) > 1 {
		step.Seen = append(step.Seen, storage.Sighting{ID: last(h.contents), At: at})
	}
}
