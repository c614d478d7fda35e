package remote

import (
	"encoding/json"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"
)

// storedState fixes the names under which a State is kept.
type storedState struct {
	Origin   string    `json:"origin"`
	SavedAt  time.Time `json:"saved_at"`
	Position []byte    `json:"position"`
}

func decodeState(r server.Record) (storage.State, error) {
	if len(r.State) == 0 {
		return storage.State{}, storage.ErrNotFound
	}
	var stored storedState
	if json.Unmarshal(r.State, &stored) != nil || stored.Position == nil {
		return storage.State{}, storage.Corrupt("the saved position is not as we write it")
	}
	return storage.State(stored), nil
}

func encodeState(state storage.State) ([]byte, error) {
	return json.Marshal(storedState{Origin: state.Origin, SavedAt: state.SavedAt.UTC(), Position: append([]byte{}, state.Position...)})
}

func decodeCredentials(r server.Record) (map[string][]byte, error) {
	credentials := map[string][]byte{}
	if len(r.Credentials) > 0 && (json.Unmarshal(r.Credentials, &credentials) != nil || credentials == nil) {
		return nil, storage.Corrupt("the saved credentials are not as we write them")
	}
	return credentials, nil
}
