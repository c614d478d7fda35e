package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"http_loader/internal/admin"
	"http_loader/internal/engine"
)

const lettersPath = "/dead-letters"

// DeadLetters is engine.Source.DeadLetters.
func (s Source) DeadLetters(ctx context.Context) ([]engine.DeadLetter, error) {
	return s.letters(ctx, "")
}

// ShowDeadLetters is engine.Source.ShowDeadLetters.
func (s Source) ShowDeadLetters(ctx context.Context, ids []string) (all []engine.DeadLetter, err error) {
	if len(ids) == 0 {
		return s.letters(ctx, "?events=true")
	}
	for _, id := range ids {
		one, err := s.letters(ctx, "/"+url.PathEscape(id))
		if err != nil {
			return nil, err
		}
		all = append(all, one...)
	}
	return all, nil
}

func (s Source) letters(ctx context.Context, which string) ([]engine.DeadLetter, error) {
	answer, err := get[admin.Letters](ctx, s.api, s.path+lettersPath+which)
	return answer.DeadLetters, err
}

// RetryDeadLetters is engine.Source.RetryDeadLetters.
func (s Source) RetryDeadLetters(ctx context.Context, ids []string) (int, error) {
	return s.changeLetters(ctx, "/retry", ids)
}

// DropDeadLetters is engine.Source.DropDeadLetters.
func (s Source) DropDeadLetters(ctx context.Context, ids []string) (int, error) {
	return s.changeLetters(ctx, "/drop", ids)
}

func (s Source) changeLetters(ctx context.Context, how string, ids []string) (int, error) {
	choice, err := json.Marshal(admin.Choice{IDs: ids, All: len(ids) == 0})
	if err != nil {
		return 0, err
	}
	var changed admin.Changed
	err = s.api.call(ctx, http.MethodPost, s.path+lettersPath+how, bytes.NewReader(choice), func(body io.Reader) error {
		return json.NewDecoder(body).Decode(&changed)
	})
	return changed.Count, err
}
