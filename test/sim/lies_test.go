package sim_test

import (
	"encoding/json"
	"maps"
	"slices"
)

// A lie is the body of a 200 that stands in place of a page.
type lie string

const (
	bareList lie = `{"items":[]}`
	bareNull lie = `{"items":null}`
	bareBody lie = `{}`
	// nullNode is the true page with null for an event, and errors beside it.
	nullNode lie = "a null node"
)

// loudLies differ from any honest answer in so many ways that they cannot be an idle one.
var loudLies = []lie{
	`{"error":"busy","items":[]}`,
	`{"error":false,"errors":["x"],"items":[]}`,
	`{"errors":[{"message":"timeout"}],"items":null}`,
}

var quietLies = []lie{
	bareList, bareNull, bareBody, nullNode,
	`{"items":[],"ok":false}`, `{"items":null,"ok":false}`, `{"ok":false}`,
	`{"items":[],"message":"the backend timed out"}`, `{"items":null,"message":"the backend timed out"}`, `{"message":"the backend timed out"}`,
	`{"items":[],"ok":false,"message":"timeout"}`, `{"items":null,"ok":false,"message":"timeout"}`, `{"ok":false,"message":"timeout"}`,
}

func drawLie(d dice) lie { return pick(d, slices.Concat(loudLies, quietLies)...) }

// tell returns the text of a lie, or the true body where no client could tell that from an idle answer.
func (w *world) tell(l lie, a answer) string {
	listless := w.Idle != emptyList && w.Idle != wordedList
	switch promised := w.SaysMore && a.continues; {
	case a.child: // any other object would be an event of its own
		return string(loudLies[0])
	case l == nullNode:
		return withNullNode(a)
	case promised:
	case l == bareList, listless && (l == bareNull || l == bareBody):
		return a.body
	}
	return string(l)
}

func withNullNode(a answer) string {
	items, _ := a.members["items"].([]json.RawMessage)
	if len(items) == 0 {
		return a.body
	}
	members := maps.Clone(a.members)
	members["items"] = slices.Concat([]json.RawMessage{json.RawMessage("null")}, items[1:])
	members["errors"] = []map[string]string{{"message": "a node could not be resolved"}}
	text, _ := json.Marshal(members) // it holds only plain values
	return string(text)
}
