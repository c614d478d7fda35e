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

func (v View) readEntries(ctx context.Context, known string, of shelf) (server.EntriesReply, error) {
	return call(ctx, v.cluster, func(ctx context.Context, s server.Server) (server.EntriesReply, error) {
		return s.Entries(ctx, v.source, known, string(of))
	})
}

// DeadLetters is as for a Store.
func (v View) DeadLetters(ctx context.Context) (map[string][]byte, error) {
	r, err := v.readEntries(ctx, "", letterShelf)
	return letterShelf.take(r.Values), err
}

// Coverage is as for a Store.
func (v View) Coverage(ctx context.Context) (map[string][]byte, error) {
	r, err := v.readEntries(ctx, "", coverageShelf)
	return coverageShelf.take(r.Values), err
}

func (v View) lookup(ctx context.Context, ids []storage.ID) (server.LookupReply, error) {
	all := server.LookupReply{Dates: make([]uint32, 0, len(ids))}
	for batch := range slices.Chunk(slices.Clone(ids), server.ScanBatch) {
		found, err := call(ctx, v.cluster, func(ctx context.Context, s server.Server) (server.LookupReply, error) {
			return s.Lookup(ctx, v.source, batch)
		})
		if err != nil {
			return server.LookupReply{}, err
		}
		all.Dates, all.Evicted = append(all.Dates, found.Dates...), max(all.Evicted, found.Evicted)
	}
	return all, nil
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
