package remote

import (
	"context"
	"net/url"
	"time"

	"http_loader/internal/admin"
	"http_loader/internal/coverage"
)

// Coverage is engine.Source.Coverage.
func (s Source) Coverage(ctx context.Context, from, to time.Time) ([]coverage.Row, error) {
	query := url.Values{}
	for name, t := range map[string]time.Time{"from": from, "to": to} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	answer, err := get[admin.Coverage](ctx, s.api, s.path+"/coverage?"+query.Encode())
	return answer.Hours, err
}
