package storage

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// peek is a source on a server, for reading.
type peek struct {
	cluster *Cluster
	source  string
}

// storedState fixes the names under which a State is kept.
type storedState struct {
	Origin   string    `json:"origin"`
	SavedAt  time.Time `json:"saved_at"`
	Position []byte    `json:"position"`
}

func (r record) decodeState() (State, error) {
	if len(r.state) == 0 {
		return State{}, ErrNotFound
	}
	var stored storedState
	if json.Unmarshal(r.state, &stored) != nil || stored.Position == nil {
		return State{}, damaged("the saved position is not as we write it")
	}
	return State(stored), nil
}

func encodeState(state State) ([]byte, error) {
	return json.Marshal(storedState{Origin: state.Origin, SavedAt: state.SavedAt.UTC(), Position: append([]byte{}, state.Position...)})
}

func (r record) decodeCredentials() (map[string][]byte, error) {
	credentials := map[string][]byte{}
	if len(r.credentials) > 0 && (json.Unmarshal(r.credentials, &credentials) != nil || credentials == nil) {
		return nil, damaged("the saved credentials are not as we write them")
	}
	return credentials, nil
}

func (p peek) read(ctx context.Context) (record, error) {
	return call(ctx, p.cluster, func(ctx context.Context, s server) (record, error) { return s.read(ctx, p.source) })
}

func (p peek) Load(ctx context.Context) (State, error) {
	r, err := p.read(ctx)
	if err != nil {
		return State{}, err
	}
	return r.decodeState()
}

func (p peek) Credentials(ctx context.Context) (map[string][]byte, error) {
	r, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	return r.decodeCredentials()
}

func (p peek) Seen(ctx context.Context, ids []ID) ([]uint32, error) {
	times := make([]uint32, 0, len(ids))
	for batch := range slices.Chunk(slices.Clone(ids), scanBatch) {
		found, err := call(ctx, p.cluster, func(ctx context.Context, s server) ([]uint32, error) {
			return s.lookup(ctx, p.source, batch)
		})
		if err != nil {
			return nil, err
		}
		times = append(times, found...)
	}
	return times, nil
}

func (p peek) EachSeen(ctx context.Context, visit func([]Sighting) error) error {
	for from := (scanPoint{}); ; {
		batch, err := call(ctx, p.cluster, func(ctx context.Context, s server) ([]Sighting, error) {
			return s.scan(ctx, p.source, from)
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

func (peek) Commit(context.Context, Change) (int, error)         { return 0, errReadOnly }
func (peek) Clear(context.Context) error                         { return errReadOnly }
func (peek) SetCredential(context.Context, string, []byte) error { return errReadOnly }
func (peek) Close() error                                        { return nil }
