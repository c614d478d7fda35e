package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"http_loader/internal/engine"
)

// maxChoice has room for the ids of a full queue, several times over.
const maxChoice = 1 << 20

var errBadChoice = errors.New(`the body must be {"ids": ["ID", …]} or {"all": true}`)

// Letters is the answer to a GET of dead letters.
type Letters struct {
	DeadLetters []engine.DeadLetter `json:"dead_letters"`
}

// A Choice is the body of a retry or a drop.
type Choice struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
}

// Changed is the answer to a retry or a drop.
type Changed struct {
	Count int `json:"count"`
}

func listLetters(w http.ResponseWriter, r *http.Request, src *engine.Source) (err error) {
	var letters []engine.DeadLetter
	switch id := r.PathValue("id"); {
	case id != "":
		letters, err = src.ShowDeadLetters(r.Context(), []string{id})
	case r.URL.Query().Get("events") == "true":
		letters, err = src.ShowDeadLetters(r.Context(), nil)
	default:
		letters, err = src.DeadLetters(r.Context())
	}
	if err == nil {
		answer(w, http.StatusOK, Letters{letters})
	}
	return err
}

// readChoice returns the ids of a request, or none for all. An empty body chooses as unset does.
func readChoice(w http.ResponseWriter, r *http.Request, unset Choice) ([]string, error) {
	var choice Choice
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxChoice))
	body.DisallowUnknownFields()
	if err := body.Decode(&choice); errors.Is(err, io.EOF) {
		choice = unset
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errBadChoice, err)
	}
	if choice.All == (len(choice.IDs) > 0) {
		return nil, errBadChoice
	}
	return choice.IDs, nil
}

// changeLetters returns the action that retries or drops the dead letters that a request chooses.
func changeLetters(change func(*engine.Source, context.Context, []string) (int, error), unset Choice) action {
	return func(w http.ResponseWriter, r *http.Request, src *engine.Source) error {
		ids, err := readChoice(w, r, unset)
		if err != nil {
			return err
		}
		count, err := change(src, r.Context(), ids)
		if err == nil {
			answer(w, http.StatusOK, Changed{count})
		}
		return err
	}
}
