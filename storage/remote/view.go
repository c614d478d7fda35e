package remote

import (
	"context"
	"slices"

	"http_loader/storage"
	"http_loader/storage/server"
)

// A View reads a source on a server, with or without its lease.
type View struct {
	cluster *Cluster
	source  string
}

func (v View) read(ctx context.Context) (server.Record, error) {
	return call(ctx, v.cluster, func(ctx context.Context, s server.Server) (server.Record, error) { return s.Read(ctx, v.source) })
}

// Load is as for a Store.
func (v View) Load(ctx context.Context) (storage.State, error) {
	r, err := v.read(ctx)
	if err != nil {
		return storage.State{}, err
	}
	return decodeState(r)
}

func (v View) readLetters(ctx context.Context, known string) (server.LettersReply, error) {
	return call(ctx, v.cluster, func(ctx context.Context, s server.Server) (server.LettersReply, error) {
		return s.Letters(ctx, v.source, known)
	})
}

// DeadLetters is as for a Store.
func (v View) DeadLetters(ctx context.Context) (map[string][]byte, error) {
	r, err := v.readLetters(ctx, "")
	return r.Entries, err
}

// Seen is as for a Store.
func (v View) Seen(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	times := make([]uint32, 0, len(ids))
	for batch := range slices.Chunk(slices.Clone(ids), server.ScanBatch) {
		found, err := call(ctx, v.cluster, func(ctx context.Context, s server.Server) ([]uint32, error) {
			return s.Lookup(ctx, v.source, batch)
		})
		if err != nil {
			return nil, err
		}
		times = append(times, found...)
	}
	return times, nil
}

// EachSeen is as for a Store.
func (v View) EachSeen(ctx context.Context, visit func([]storage.Sighting) error) error {
	for from := (server.ScanPoint{}); ; {
		batch, err := call(ctx, v.cluster, func(ctx context.Context, s server.Server) ([]storage.Sighting, error) {
			return s.Scan(ctx, v.source, from)
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		from = server.ScanPoint{Count: from.Count + len(batch), Last: batch[len(batch)-1]}
		if err := visit(batch); err != nil {
			return err
		}
	}
}
