package group

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode"

	"http_loader/internal/decode"
	"http_loader/template"
)

// A parent is a record of a list. It is kept as JSON, which is a fraction of the size of its value.
type parent struct {
	record atomic.Pointer[[]byte]
	above  *parent // the record that its list was fetched for, or nil
}

// Value implements config.Parent. The record above is its member Parent.
func (p *parent) Value() any {
	value := decode.Parse(*p.record.Load())
	if object, isObject := value.(map[string]any); isObject && p.above != nil {
		object["Parent"] = p.above.Value()
	}
	return value
}

var errNoID = errors.New("id_path gives no text or number for this record of the list")

// nameOf returns the name of the source of a record. Different ids give different names.
func nameOf(ctx context.Context, idPath *template.Query, record []byte) (string, error) {
	var parts []string
	err := idPath.Run(ctx, decode.Parse(record), func(id any) error {
		if object, isObject := id.(map[string]any); isObject && len(object) == 1 {
			id = object["value"] // the record of an element that is no object
		}
		switch id.(type) {
		case nil, map[string]any, []any:
			return errNoID
		}
		parts = append(parts, escapeName(template.Format(id)))
		return nil
	})
	name := strings.Join(parts, ",")
	if err == nil && name == "" {
		err = errNoID
	}
	return shortened(name), err
}

// escapeName leaves only what is safe in a tag, a log line and the name of a file.
func escapeName(id string) string {
	var name strings.Builder
	for i, r := range id {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || i > 0 && strings.ContainsRune(".@+-", r) {
			name.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	return name.String()
}

// longestName is in bytes of the name of the state's file, which must hold those of several lists.
const longestName = 64

func shortened(name string) string {
	if len(url.PathEscape(name)) <= longestName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	mark, start := fmt.Sprintf("~%x", sum[:10]), []rune(name)
	start = start[:min(len(start), longestName)]
	for len(url.PathEscape(string(start)))+len(mark) > longestName {
		start = start[:len(start)-1]
	}
	return string(start) + mark
}
