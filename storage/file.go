package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

var (
	stateBucket      = []byte("state")
	seenBucket       = []byte("seen")
	credentialBucket = []byte("credentials")
	letterBucket     = []byte("dead_letters")

	formatKey   = []byte("format")
	originKey   = []byte("origin")
	savedAtKey  = []byte("saved_at")
	positionKey = []byte("position")
)

// File is a Store in one bbolt file, which it holds locked.
type File struct {
	// SeenLimit is MaxSeen unless it is changed before the first Commit.
	SeenLimit int

	path string
	db   *bolt.DB
	// writing is held by whatever changes the ids or needs them to stand still.
	writing sync.Mutex
	seen    seenCache
}

// OpenFile opens the state file at path, creating it if need be.
func OpenFile(path string) (*File, error) {
	f := &File{SeenLimit: MaxSeen, path: path}
	if err := f.open(); err != nil {
		return nil, f.explain(err)
	}
	f.seen.db, f.seen.dir = f.db, filepath.Dir(path)
	return f, nil
}

// explain names the file in an error.
func (f *File) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrCorrupt):
		return fmt.Errorf("%s: %w; restore the file from a backup, or remove it to start afresh", f.path, err)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

func (f *File) view(read func(*bolt.Tx) error) error {
	return f.explain(guard(func() error { return f.db.View(read) }))
}

func (f *File) update(write func(*bolt.Tx) error) error {
	return f.explain(guard(func() error { return f.db.Update(write) }))
}

// Load implements Store.
func (f *File) Load(context.Context) (state State, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		state, err = readState(tx)
		return err
	})
	return state, err
}

func readState(tx *bolt.Tx) (State, error) {
	bucket := tx.Bucket(stateBucket)
	if bucket.Get(positionKey) == nil && bucket.Get(savedAtKey) == nil {
		return State{}, ErrNotFound
	}
	origin, originErr := get(bucket, originKey)
	savedAt, savedAtErr := get(bucket, savedAtKey)
	position, positionErr := get(bucket, positionKey)
	if err := cmp.Or(originErr, savedAtErr, positionErr); err != nil {
		return State{}, err
	}
	state := State{Origin: string(origin), Position: bytes.Clone(position)}
	return state, state.SavedAt.UnmarshalText(savedAt)
}

func writeState(tx *bolt.Tx, state State) error {
	bucket := tx.Bucket(stateBucket)
	return errors.Join(
		put(bucket, originKey, []byte(state.Origin)),
		put(bucket, savedAtKey, state.SavedAt.UTC().AppendFormat(nil, time.RFC3339Nano)),
		put(bucket, positionKey, state.Position),
	)
}

// Commit implements Store.
func (f *File) Commit(_ context.Context, change Change) (evicted int, err error) {
	if err := change.check(); err != nil {
		return 0, err
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	if len(change.Seen) == 0 && change.ForgetBefore == 0 {
		return 0, f.update(func(tx *bolt.Tx) error { return writeState(tx, change.State) })
	}
	edit, err := f.seen.edit(change.Seen)
	if err != nil {
		return 0, f.explain(err)
	}
	err = f.update(func(tx *bolt.Tx) error {
		if evicted, err = edit.write(tx, change.ForgetBefore, f.SeenLimit); err != nil {
			return err
		}
		return writeState(tx, change.State)
	})
	if err != nil {
		f.seen.discard()
		return 0, err
	}
	edit.publish()
	return evicted, nil
}

// Seen implements Store.
func (f *File) Seen(_ context.Context, ids []ID) ([]uint32, error) {
	times, err := f.seen.lookup(ids)
	return times, f.explain(err)
}

// EachSeen implements Store.
func (f *File) EachSeen(ctx context.Context, visit func([]Sighting) error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	for key := uint64(0); ctx.Err() == nil; key++ {
		var batch []Sighting
		var err error
		if key, batch, err = f.seen.liveFrom(key); err != nil || key == 0 {
			return f.explain(err)
		}
		if len(batch) > 0 {
			if err := visit(batch); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Clear implements Store.
func (f *File) Clear(context.Context) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	defer f.seen.discard()
	return f.update(func(tx *bolt.Tx) error {
		if err := tx.DeleteBucket(seenBucket); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
		bucket := tx.Bucket(stateBucket)
		return errors.Join(bucket.Delete(originKey), bucket.Delete(savedAtKey), bucket.Delete(positionKey))
	})
}

// Credentials implements Store.
func (f *File) Credentials(context.Context) (map[string][]byte, error) {
	return f.entries(credentialBucket)
}

func (f *File) entries(bucket []byte) (map[string][]byte, error) {
	entries := map[string][]byte{}
	err := f.view(func(tx *bolt.Tx) error {
		return each(tx.Bucket(bucket), func(key, value []byte) error {
			entries[string(key)] = bytes.Clone(value)
			return nil
		})
	})
	return entries, err
}

// SetCredential implements Store.
func (f *File) SetCredential(_ context.Context, name string, value []byte) error {
	return f.update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(credentialBucket)
		if err != nil {
			return err
		}
		return put(bucket, []byte(name), value)
	})
}

// DeadLetters implements Store.
func (f *File) DeadLetters(context.Context) (map[string][]byte, error) {
	return f.entries(letterBucket)
}

// ChangeDeadLetters implements Store.
func (f *File) ChangeDeadLetters(_ context.Context, changes map[string][]byte) error {
	return f.update(func(tx *bolt.Tx) error { return writeLetters(tx, changes) })
}

// writeLetters leaves no trace of an empty queue, so that an older release can open the file again.
func writeLetters(tx *bolt.Tx, changes map[string][]byte) error {
	bucket, err := tx.CreateBucketIfNotExists(letterBucket)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(changes)) { // bbolt is slow to insert out of order
		if changes[id] == nil {
			err = bucket.Delete([]byte(id))
		} else {
			err = put(bucket, []byte(id), changes[id])
		}
		if err != nil {
			return err
		}
	}
	if first, _ := bucket.Cursor().First(); first != nil {
		return put(tx.Bucket(stateBucket), formatKey, []byte(lettersFormat))
	}
	return errors.Join(tx.DeleteBucket(letterBucket), put(tx.Bucket(stateBucket), formatKey, []byte(baseFormat)))
}

// Close implements Store.
func (f *File) Close() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	defer f.seen.discard()
	return f.explain(f.db.Close())
}

// put stores a value behind its checksum: bbolt has none for data, and a position with one wrong
// digit would skip events.
func put(bucket *bolt.Bucket, key, value []byte) error {
	stored := binary.BigEndian.AppendUint32(make([]byte, 0, crc32.Size+len(value)), checksum(key, value))
	return bucket.Put(key, append(stored, value...))
}

// get returns what put stored. It is good until the transaction ends.
func get(bucket *bolt.Bucket, key []byte) ([]byte, error) {
	return verify(key, bucket.Get(key))
}

// each visits what put stored in a bucket, which need not exist.
func each(bucket *bolt.Bucket, visit func(key, value []byte) error) error {
	if bucket == nil {
		return nil
	}
	return bucket.ForEach(func(key, stored []byte) error {
		value, err := verify(key, stored)
		if err != nil {
			return err
		}
		return visit(key, value)
	})
}

func verify(key, stored []byte) ([]byte, error) {
	if len(stored) < crc32.Size || binary.BigEndian.Uint32(stored) != checksum(key, stored[crc32.Size:]) {
		return nil, damaged(fmt.Sprintf("its entry %.40q fails the checksum", key))
	}
	return stored[crc32.Size:], nil
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}
