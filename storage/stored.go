package storage

import (
	"encoding/json"
	"time"
)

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
