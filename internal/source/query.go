package source

import (
	"context"

	"http_loader/template"
)

// First returns the first result of a key's query, or nil if the key is not set.
func First(ctx context.Context, query *template.Query, input any) (any, error) {
	if query == nil {
		return nil, nil
	}
	return query.First(ctx, input)
}

// First returns the first result of a key's query on the body, or nil if the key is not set. The query may read
// $headers and $links.
func (r *Reply) First(ctx context.Context, query *template.Query) (any, error) {
	if query == nil {
		return nil, nil
	}
	return query.FirstOfResponse(ctx, r.Page.Body, r.Header)
}
