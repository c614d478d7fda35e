package bolt

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"http_loader/storage"

	"go.etcd.io/bbolt"
)

// Whatever has happened to a file, a File lets go of it, keeps what it held as a rescue, and opens what is
// at the path as it would at a start. A file that it refuses is left alone. One that it accepts, or has had
// to create, is given what it lacks of the rescue.

const (
	// watchEvery is how often Watch looks at the file of a source that saves nothing.
	watchEvery = 10 * time.Second
	// rescueBatch is how many ids one transaction writes back.
	rescueBatch = 100 * segmentSize
)

// A rescue is what a file held when it was lost.
type rescue struct {
	contents
	ids  *table      // nil if they had not been read
	file fs.FileInfo // which file it was
}

// rescues has those of the Files that were closed with no file to write to, by path. It is global so that it
// outlasts a reload of Fluent Bit.
var rescues sync.Map

func leaveRescue(path string, r *rescue) {
	if r != nil {
		rescues.Store(path, r)
	}
}

func takeRescue(path string) *rescue {
	left, _ := rescues.LoadAndDelete(path)
	r, _ := left.(*rescue)
	return r
}

// Watch looks after the file until ctx is done. It returns ErrReplaced when the caller must Load again.
func (f *File) Watch(ctx context.Context) error {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		case <-f.replaced:
		}
		err := f.look()
		if errors.Is(err, storage.ErrReplaced) {
			return err
		}
		if err != nil {
			f.log.Error(err.Error())
		}
	}
}

// look leaves a file that has been refused to the next save, so that it is not reported again and again.
func (f *File) look() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || f.db == nil {
		return nil
	}
	err := f.verify()
	if err == nil && f.stale {
		err = storage.ErrReplaced
	}
	return f.explain(err)
}

// verify makes sure that db is the file at the path, and that no one else has written to it.
func (f *File) verify() error {
	if f.db != nil && f.db.untouched() {
		if info, err := os.Stat(f.path); err == nil && os.SameFile(info, f.db.left.FileInfo) {
			return nil
		}
		// This is the last chance to read the ids.
		if err := f.seen.load(f.db); err != nil && !errors.Is(err, storage.ErrCorrupt) {
			return err
		}
	}
	f.letGo()
	if err := f.dir.Prepare(); err != nil {
		return err
	}
	return f.open()
}

func (f *File) letGo() {
	if f.db != nil {
		f.rescue = &rescue{contents: f.saved, ids: f.seen.take(), file: f.db.left.FileInfo}
		_ = f.db.close() // nothing more is asked of it
		f.db = nil
	}
}

func (f *File) open() error {
	db, err := openChecked(f.path)
	if err != nil {
		return err
	}
	found, err := db.contents()
	saved := found
	if err == nil && f.rescue != nil {
		saved, err = f.rescue.complete(db, found)
	}
	if err != nil {
		_ = db.close() // the first error says more
		return err
	}
	f.db, f.saved = db, saved
	if f.rescue != nil {
		f.report(found)
		if f.rescue.ids != nil {
			f.rescue.ids.free()
			_ = f.seen.load(db) // so that they outlast another loss; their first use meets an error again
		}
		f.rescue = nil
	}
	return nil
}

func (b *boltFile) contents() (c contents, err error) {
	err = b.view(func(tx *bbolt.Tx) error {
		c, err = readContents(tx)
		return err
	})
	return c, err
}

// report says what has come in the place of a lost file.
func (f *File) report(found contents) {
	same := samePosition(found.state, f.rescue.state)
	switch {
	case same && os.SameFile(f.rescue.file, f.db.left.FileInfo): // as after a touch
	case found.state == nil:
		message := f.path + " was removed while in use, and has been written back"
		if f.rescue.hasIDs && f.rescue.ids == nil {
			message += " without its seen ids, so some events may be delivered again"
		}
		f.log.Warn(message + "; to start afresh, use http-loader state reset")
	default:
		f.log.Warn(f.path + " was replaced while in use; the position in the new file counts")
		f.stale = f.stale || !same
		select {
		case f.replaced <- struct{}{}:
		default:
		}
	}
}

func samePosition(a, b *storage.State) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Origin == b.Origin && a.SavedAt.Equal(b.SavedAt) && bytes.Equal(a.Position, b.Position)
}

// complete adds to a file what it lacks, and returns what it then holds. It adds nothing to the file of
// another server. The position comes last, together with the dead letters that it has moved past.
func (r *rescue) complete(db *boltFile, found contents) (contents, error) {
	if found.state != nil && r.state != nil && found.state.Origin != r.state.Origin {
		return found, nil
	}
	needsPosition := found.state == nil && r.state != nil
	credentials, letters := lacking(found.credentials, r.credentials), lacking(found.letters, r.letters)
	if found.state != nil && r.state != nil && found.state.SavedAt.Before(r.state.SavedAt) {
		credentials = r.credentials // a backup's tokens may have been spent since
	}
	if !needsPosition && len(credentials)+len(letters) == 0 {
		return found, nil
	}
	if needsPosition && r.ids != nil {
		if err := writeIDs(db, r.ids); err != nil {
			return found, err
		}
	}
	err := db.update(func(tx *bbolt.Tx) error {
		err := writeLetters(tx, letters)
		for name, value := range credentials {
			err = errors.Join(err, writeCredential(tx, name, value))
		}
		if err == nil && needsPosition {
			err = writeState(tx, *r.state)
		}
		return err
	})
	if err != nil {
		return found, err
	}
	return db.contents()
}

func writeIDs(db *boltFile, ids *table) error {
	var sightings []storage.Sighting
	err := db.update(func(tx *bbolt.Tx) error {
		sightings = ids.sightings() // a mapped table needs the guard too
		return deleteSeen(tx)       // an earlier attempt may have left some
	})
	if err != nil {
		return err
	}
	slices.SortFunc(sightings, oldestFirst)
	var log seenLog
	for batch := range slices.Chunk(sightings, rescueBatch) {
		err := db.update(func(tx *bbolt.Tx) (err error) {
			if log.bucket, err = tx.CreateBucketIfNotExists(seenBucket); err != nil {
				return err
			}
			return log.extend(batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lacking returns those of the wanted entries whose keys are not among the others.
func lacking(entries, wanted map[string][]byte) map[string][]byte {
	missing := maps.Clone(wanted)
	for key := range entries {
		delete(missing, key)
	}
	return missing
}
