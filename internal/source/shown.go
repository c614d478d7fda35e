package source

import (
	"encoding/json"
	"strings"

	"http_loader/internal/secret"
)

// MaskPosition hides what a server has sent under the name of a credential. The tokens of runs of pages only
// have such a name, and an operator needs to see them.
func MaskPosition(position string) string {
	const lanes, name = `"lanes":[`, `"token":`
	start := strings.LastIndex(position, lanes)
	if start < 0 {
		return secret.MaskNamed(position)
	}
	pieces := strings.Split(position[start:], name)
	for i, piece := range pieces {
		pieces[i] = secret.MaskNamed(piece)
	}
	return secret.MaskNamed(position[:start]) + strings.Join(pieces, name)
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
