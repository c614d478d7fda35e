package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"
	"unicode/utf8"
)

// Variables holds what set_variable stores. The zero value is empty, and a copy is a snapshot that
// later changes to the original do not reach.
type Variables struct {
	// Values are kept as they are saved, so a restart cannot change how one behaves. The map is
	// replaced, never changed.
	encoded map[string]json.RawMessage
}

// MarshalJSON implements json.Marshaler.
func (v Variables) MarshalJSON() ([]byte, error) {
	if v.encoded == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(v.encoded)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Variables) UnmarshalJSON(b []byte) error {
	var encoded map[string]json.RawMessage
	if err := json.Unmarshal(b, &encoded); err != nil {
		return err
	}
	for name, raw := range encoded {
		if _, err := decodeVariable(raw); err != nil {
			return fmt.Errorf("variable %q: %w", name, err)
		}
	}
	if len(encoded) == 0 {
		encoded = nil
	}
	v.encoded = encoded
	return nil
}

func (r *render) setVariable(name string, v value) (value, error) {
	if err := r.checkComplete(v); err != nil {
		return value{}, err
	}
	raw, err := encodeVariable(v.v)
	if err != nil {
		return value{}, err
	}
	next := map[string]json.RawMessage{}
	maps.Copy(next, r.vars.encoded)
	next[name] = raw
	r.vars.encoded = next
	return nothing(), nil
}

func (r *render) unsetVariable(name string) value {
	if _, ok := r.vars.encoded[name]; ok {
		next := maps.Clone(r.vars.encoded)
		delete(next, name)
		r.vars.encoded = next
	}
	return nothing()
}

func (r *render) hasVariable(name string) value {
	_, ok := r.vars.encoded[name]
	return value{v: ok, origin: origin{outside: true}}
}

func (r *render) getVariable(name string) (value, error) {
	result := value{v: "", origin: origin{outside: true, picked: true}}
	var err error
	if raw, ok := r.vars.encoded[name]; ok {
		result.v, err = decodeVariable(raw)
	}
	return result, err
}

// tagged is the saved form of a value that plain JSON would not bring back. One member is set.
// Objects are tagged too, so that none can be mistaken for a tag.
type tagged struct {
	Object   map[string]json.RawMessage `json:"object,omitzero"`
	Float    *float64                   `json:"float,omitempty"`
	Time     *time.Time                 `json:"time,omitempty"`
	Duration *time.Duration             `json:"duration,omitempty"`
	Bytes    []byte                     `json:"bytes,omitempty"`
}

func encodeVariable(v any) (json.RawMessage, error) {
	var err error
	switch x := v.(type) {
	case float64:
		return json.Marshal(tagged{Float: &x})
	case time.Time:
		return json.Marshal(tagged{Time: &x})
	case time.Duration:
		return json.Marshal(tagged{Duration: &x})
	case string:
		if !utf8.ValidString(x) {
			return json.Marshal(tagged{Bytes: []byte(x)})
		}
	case []any:
		list := make([]json.RawMessage, len(x))
		for i, element := range x {
			if list[i], err = encodeVariable(element); err != nil {
				return nil, err
			}
		}
		return json.Marshal(list)
	case map[string]any:
		object := make(map[string]json.RawMessage, len(x))
		for key, member := range x {
			if object[key], err = encodeVariable(member); err != nil {
				return nil, err
			}
		}
		return json.Marshal(tagged{Object: object})
	}
	if isJSONLeaf(v) {
		return json.Marshal(v)
	}
	if v, err = toJSONLeaf(v); err != nil {
		return nil, err
	}
	return encodeVariable(v)
}

func decodeVariable(raw json.RawMessage) (any, error) {
	switch raw[0] {
	case '{':
		var t tagged
		if err := json.Unmarshal(raw, &t); err != nil {
			return nil, err
		}
		return t.decode()
	case '[':
		var elements []json.RawMessage
		err := json.Unmarshal(raw, &elements)
		list := make([]any, len(elements))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = decodeVariable(elements[i])
		}
		return list, err
	}
	return ParseJSON(raw)
}

func (t tagged) decode() (any, error) {
	switch {
	case t.Float != nil:
		return *t.Float, nil
	case t.Duration != nil:
		return *t.Duration, nil
	case t.Bytes != nil:
		return string(t.Bytes), nil
	case t.Time != nil:
		// Parsing adopts the machine's zone when the offset matches, and machines differ.
		if _, offset := t.Time.Zone(); offset != 0 {
			return t.Time.In(time.FixedZone("", offset)), nil
		}
		return t.Time.UTC(), nil
	case t.Object != nil:
		object := make(map[string]any, len(t.Object))
		for key, member := range t.Object {
			var err error
			if object[key], err = decodeVariable(member); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return nil, errors.New("an object must be tagged as one of object, float, time, duration or bytes")
}
