package admin

import (
	"errors"
	"fmt"
	"net/http"

	"http_loader/internal/coverage"
	"http_loader/internal/engine"
)

// Coverage is the answer to a GET of a source's coverage.
type Coverage struct {
	Hours []coverage.Row `json:"hours"`
}

func showCoverage(w http.ResponseWriter, r *http.Request, src *engine.Source) error {
	var rows []coverage.Row
	from, to, err := coverage.ParseRange(r.URL.Query().Get("from"), r.URL.Query().Get("to"))
	if err == nil {
		rows, err = src.Coverage(r.Context(), from, to)
	}
	switch _, unavailable := errors.AsType[*coverage.UnavailableError](err); {
	case unavailable:
		fail(w, http.StatusConflict, err)
	case errors.Is(err, coverage.ErrBadRange):
		fail(w, http.StatusBadRequest, err)
	case err != nil:
		return fmt.Errorf("cannot read the coverage: %w", err)
	default:
		answer(w, http.StatusOK, Coverage{rows})
	}
	return nil
}
