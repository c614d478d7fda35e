package storage

import (
	"context"
	"slices"
)

// A View reads a source on a server, with or without its lease.
type View struct {
	cluster *Cluster
	source  string
}

func (v View) read(ctx context.Context) (record, error) {
	return call(ctx, v.cluster, func(ctx context.Context, s server) (record, error) { return s.read(ctx, v.source) })
}

// Load is as for a Store.
func (v View) Load(ctx context.Context) (State, error) {
	r, err := v.read(ctx)
	if err != nil {
		return State{}, err
	}
	return r.decodeState()
}

func (v View) readLetters(ctx context.Context, known string) (lettersRead, error) {
	return call(ctx, v.cluster, func(ctx context.Context, s server) (lettersRead, error) { return s.letters(ctx, v.source, known) })
}

// DeadLetters is as for a Store.
func (v View) DeadLetters(ctx context.Context) (map[string][]byte, error) {
	r, err := v.readLetters(ctx, "")
	return r.entries, err
}

// Seen is as for a Store.
func (v View) Seen(ctx context.Context, ids []ID) ([]uint32, error) {
	times := make([]uint32, 0, len(ids))
	for batch := range slices.Chunk(slices.Clone(ids), scanBatch) {
		found, err := call(ctx, v.cluster, func(ctx context.Context, s server) ([]uint32, error) {
			return s.lookup(ctx, v.source, batch)
		})
		if err != nil {
			return nil, err
		}
		times = append(times, found...)
	}
	return times, nil
}

// EachSeen is as for a Store.
func (v View) EachSeen(ctx context.Context, visit func([]Sighting) error) error {
	for from := (scanPoint{}); ; {
		batch, err := call(ctx, v.cluster, func(ctx context.Context, s server) ([]Sighting, error) {
			return s.scan(ctx, v.source, from)
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		from = scanPoint{count: from.count + len(batch), last: batch[len(batch)-1]}
		if err := visit(batch); err != nil {
			return err
		}
	}
}
