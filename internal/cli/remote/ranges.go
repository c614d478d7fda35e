package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/admin"
	"http_loader/internal/engine"
	"http_loader/storage"
)

func (s Source) postRange(ctx context.Context, what string, asked admin.Range, from, to time.Time, read func(io.Reader) error) error {
	asked.From, asked.To = from.UTC().Format(time.RFC3339Nano), to.UTC().Format(time.RFC3339Nano)
	body, err := json.Marshal(asked)
	if err != nil {
		return err
	}
	return s.api.call(ctx, http.MethodPost, s.path+what, bytes.NewReader(body), read)
}

// Verify is engine.Source.Verify.
func (s Source) Verify(ctx context.Context, o engine.VerifyOptions) (result engine.Verification, err error) {
	err = s.postRange(ctx, "/verify/stream", admin.Range{Events: o.Events != nil}, o.From, o.To, func(body io.Reader) error {
		for reports := gob.NewDecoder(body); ; {
			var report admin.VerifyReport
			switch err := reports.Decode(&report); {
			case err != nil:
				return fmt.Errorf("the verify broke off: %w", err)
			case report.Error != "":
				return errors.New(report.Error)
			case report.Result != nil:
				result = *report.Result
				return nil
			case report.Progress != nil && o.Progress != nil:
				o.Progress(*report.Progress)
			case report.Events != nil && o.Events != nil:
				if err := o.Events(report.Events); err != nil {
					return err
				}
			}
		}
	})
	return result, err
}

// Backfills is engine.Source.Backfills.
func (s Source) Backfills(ctx context.Context) ([]engine.Backfill, error) {
	answer, err := get[admin.Backfills](ctx, s.api, s.path+"/backfills")
	return answer.Backfills, err
}

// AddBackfill is engine.Source.AddBackfill.
func (s Source) AddBackfill(ctx context.Context, from, to time.Time, repairs []storage.ID) (added engine.Backfill, err error) {
	var asked admin.Range
	for _, id := range repairs {
		asked.Repairs = append(asked.Repairs, id[:]...)
	}
	err = s.postRange(ctx, "/backfills", asked, from, to, func(body io.Reader) error { return json.NewDecoder(body).Decode(&added) })
	return added, err
}

// CancelBackfill is engine.Source.CancelBackfill.
func (s Source) CancelBackfill(ctx context.Context, id string) error {
	return s.edit(ctx, http.MethodDelete, "/backfills/"+url.PathEscape(id), nil)
}
