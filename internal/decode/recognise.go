package decode

import "context"

// Recognises reports whether a value has the id and the time that this reader's events have.
func (r *Reader) Recognises(ctx context.Context, value any) bool {
	for _, field := range []*Field{r.ID, r.Time} {
		if field == nil {
			continue
		}
		if found, err := field.query.First(ctx, value); err != nil || !isID(found) {
			return false
		}
	}
	return true
}
