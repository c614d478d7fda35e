package source

import (
	"context"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/storage"
)

// An id's date keeps a few bits of its event's digest in place of the last seconds. So a change shows, but for
// one in 256, at no cost to the store.
const digestMask = 0xff

func stamp(at, digest uint32) uint32 {
	if digest == 0 {
		return at
	}
	return (at+digestMask)&^digestMask | digest&digestMask
}

// Redate returns the date of an id, moved on to a time if it is before that.
func Redate(at uint32, earliest time.Time) uint32 {
	return max(at, (seconds(earliest)+digestMask)&^digestMask|at&digestMask)
}

// leastShared is the size of the smallest page whose shared ids prove that id_path is not unique.
const leastShared = 8

// maxUnplaced is how many events of a page may be taken for others than those that had their ids before a restart.
const maxUnplaced = 2

// maxVersions bounds the events of a run that are held against each other.
const maxVersions = 200_000

// Versions is the content with which ids have come in one run of pages. Two events that share an id there are two
// events, where in a later run the second would be a change to the first.
type Versions struct {
	// Unknown says that the run has had pages which are not in it, so that other content may be another event.
	Unknown bool
	// pages are put into digests only once an id comes again, which in a backlog none does.
	pages   []versionPage
	count   int
	digests map[storage.ID]uint32
}

type versionPage struct {
	ids     []storage.ID
	digests []uint32
}

// addPage notes the events of a page that has been dealt with.
func (v *Versions) addPage(ids []storage.ID, digests []uint32) {
	v.pages, v.count = append(v.pages, versionPage{ids, digests}), v.count+len(ids)
	for v.count > maxVersions && len(v.pages) > 1 {
		v.count, v.pages[0] = v.count-len(v.pages[0].ids), versionPage{}
		v.pages = v.pages[1:]
	}
}

// index returns the digest with which each id first came.
func (v *Versions) index() map[storage.ID]uint32 {
	if v.digests == nil || len(v.digests) > maxVersions {
		v.digests = map[storage.ID]uint32{}
	}
	for _, page := range v.pages {
		for i, id := range page.ids {
			if _, has := v.digests[id]; !has && page.digests[i] != 0 {
				v.digests[id] = page.digests[i]
			}
		}
	}
	v.pages, v.count = nil, 0
	return v.digests
}

// Forget takes out the last events of the latest page, which are asked for again on purpose.
func (v *Versions) Forget(last []storage.ID) {
	if n := len(v.pages); n > 0 {
		page := &v.pages[n-1]
		kept := max(0, len(page.ids)-len(last))
		page.ids, v.count = page.ids[:kept], v.count-len(page.ids)+kept
	}
	for _, id := range last {
		delete(v.digests, id)
	}
}

// A variant is a record whose id has come before with other content.
type variant struct {
	index int
	// inRun says that it has done so in this run, so that this is another event.
	inRun bool
	at    uint32 // the date of its id
}

// sift deals with the records of a step of which some have ids that are not new. It returns the variants among them.
func (c *Core) sift(step *Step, dates []uint32, dating *Dating, run *Versions) (variants []variant) {
	ids, digests, first := step.Records.IDs(), step.Records.Digests(), run.index()
	contested := contestedIDs(step.Records)
	if len(contested) > 0 && 2*step.Records.Tally().SharedID >= max(len(ids), leastShared) {
		c.Memory.SharedIDs = true
	}
	var unplaced []int // the variants of which it is not known whether this run has had their ids
	for i, id := range ids {
		at, digest := dates[i], digests[i]
		earlier, inRun := first[id]
		if !inRun && digest != 0 {
			first[id] = digest
		}
		known := at > c.Memory.DigestsFrom
		asStored := at != 0 && (digest == 0 || !known || at&digestMask == digest&digestMask)
		switch {
		case inRun && earlier == digest:
			step.Records.Drop(i)
		case c.Memory.SharedIDs && digest != 0:
			variants = append(variants, variant{i, true, at})
		case inRun && known && asStored && earlier&digestMask != digest&digestMask: // it is the one that an earlier run had
			step.Records.Drop(i)
		case inRun, at != 0 && !asStored:
			if run.Unknown && !inRun && !contested[id] {
				unplaced = append(unplaced, len(variants))
			}
			variants = append(variants, variant{i, inRun || contested[id], at})
		default:
			if at != 0 {
				step.Records.Drop(i)
			}
			dating.keep(step, id, digest, at)
		}
	}
	// After an edit they may be another account's. Otherwise, many at once are events that have changed in a list that has moved.
	for _, n := range unplaced {
		variants[n].inRun = c.edited || len(unplaced) <= maxUnplaced
	}
	return variants
}

// contestedIDs returns the ids that a response has with different content.
func contestedIDs(records *decode.Batch) (contested map[storage.ID]bool) {
	if records.Tally().SharedID == 0 {
		return nil
	}
	contested, last := map[storage.ID]bool{}, map[storage.ID]uint32{}
	for i, id := range records.IDs() {
		digest := records.Digests()[i]
		if before, has := last[id]; has && before != digest {
			contested[id] = true
		}
		last[id] = digest
	}
	return contested
}

// siftVariants delivers once each variant that is another event, and counts those that are changes.
func (c *Core) siftVariants(ctx context.Context, step *Step, variants []variant, dating *Dating) error {
	if len(variants) == 0 {
		return nil
	}
	ids, digests := step.Records.IDs(), step.Records.Digests()
	versions := make([]storage.ID, len(variants))
	for n, v := range variants {
		versions[n] = decode.VersionID(ids[v.index], digests[v.index])
	}
	dates, err := c.LookUp(ctx, versions)
	if err != nil {
		return err
	}
	taken := map[storage.ID]bool{}
	for n, v := range variants {
		version := versions[n]
		switch {
		case taken[version]:
			step.Records.Drop(v.index)
		case dates[n] != 0:
			step.Records.Drop(v.index)
			dating.keep(step, version, 0, dates[n])
		case v.inRun:
			dating.keep(step, version, 0, 0)
		default:
			step.Records.Drop(v.index)
			step.Changed++
			// A store keeps the later of two dates.
			step.Seen = append(step.Seen, storage.Sighting{ID: ids[v.index], At: stamp(max(dating.At, v.at|digestMask), digests[v.index])})
		}
		taken[version] = true
	}
	if step.Changed > 0 {
		c.Warn("changed", fmt.Sprintf("%d events have changed since they were delivered, and are not delivered again; "+
			"to have each change, set on_change: deliver", step.Changed))
	}
	return nil
}
