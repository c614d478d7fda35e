package source

import (
	"encoding/json"
	"strings"

	"http_loader/internal/secret"
)

// MaskPosition hides what a server has sent under the name of a credential. It leaves the paging tokens in sight,
// which only have such a name, and which an operator needs to see.
func MaskPosition(position string) string {
	var shown strings.Builder
	start := 0
	// A secret that was a number has left bare asterisks. As many digits make that JSON again, with the same offsets.
	decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(position, secret.Hidden, "111")))
	decoder.UseNumber()
	_ = walkNames(decoder, nil, func(path []string) { // what follows a syntax error is masked whole
		if path[0] == "lanes" && path[len(path)-1] == "token" {
			end := int(decoder.InputOffset()) // so that the name and its value are masked apart
			shown.WriteString(secret.MaskNamed(position[start:end]))
			start = end
		}
	})
	return shown.String() + secret.MaskNamed(position[start:])
}

// walkNames reads one JSON value. After the name of each member in it, it calls visit with the names that lead there.
func walkNames(decoder *json.Decoder, path []string, visit func(path []string)) error {
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	for decoder.More() {
		inner := path
		if opening == json.Delim('{') {
			token, err := decoder.Token()
			name, isName := token.(string)
			if !isName {
				return err
			}
			inner = append(inner, name)
			visit(inner)
		}
		if err := walkNames(decoder, inner, visit); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// WithoutEvents leaves out of a position the last response and what a script has kept of others, as events
// do not belong in a log.
func WithoutEvents(position json.RawMessage) json.RawMessage {
	var parts map[string]json.RawMessage
	if json.Unmarshal(position, &parts) != nil || parts == nil {
		return position
	}
	delete(parts, "last")
	delete(parts, "events")
	if script, has := parts["script"]; has {
		parts["script"] = WithoutEvents(script)
	}
	position, _ = json.Marshal(parts) // each part has just been read as JSON
	return position
}
