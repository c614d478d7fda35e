package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
	"http_loader/template"
)

// readJSON reads a run of values, or the elements of a run of arrays, one at a time.
func readJSON(ctx context.Context, text io.Reader, arrays bool, all *columns) error {
	limited := &io.LimitedReader{R: text, N: format.MaxValue}
	values := json.NewDecoder(limited)
	var value json.RawMessage
	read := func() error {
		for values.More() {
			if err := values.Decode(&value); err != nil {
				return err
			}
			limited.N = format.MaxValue
			all.takeValue(&all.root, decode.Parse(value))
		}
		return nil
	}
	for ctx.Err() == nil {
		err := readRun(values, arrays, read)
		switch {
		case limited.N == 0:
			return fmt.Errorf("one JSON value is over %d MiB; export an event a line, or an array of events", format.MaxValue>>20)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("after byte %d: %w", values.InputOffset(), err)
		}
	}
	return nil
}

// readRun has read take the values up to the end of the next array, or of the text. That end is io.EOF.
func readRun(values *json.Decoder, array bool, read func() error) error {
	if array {
		if token, err := values.Token(); err != nil {
			return err
		} else if token != json.Delim('[') {
			return errors.New("something other than an array follows an array")
		}
	}
	err := read()
	if err == nil {
		_, err = values.Token()
	}
	if array && errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// takeValue gives each value within a JSON value to the column of its path, in which arrays do not count.
func (all *columns) takeValue(c *column, value any) {
	if c == nil {
		return
	}
	switch value := value.(type) {
	case nil, bool:
	case []any:
		for _, element := range value {
			all.takeValue(c, element)
		}
	case map[string]any:
		for name, member := range value {
			all.takeValue(c.child(all, name), member)
		}
		all.takeComputedID(c, value)
	default:
		all.take(c, []byte(template.Format(value)))
	}
}

// takeEmbedded reads a record that is kept as text, as in Splunk's _raw, and reports whether there was one.
func (all *columns) takeEmbedded(c *column, text []byte) bool {
	if !bytes.HasPrefix(text, []byte("{")) || !bytes.HasSuffix(bytes.TrimSpace(text), []byte("}")) {
		return false
	}
	record, isObject := decode.Parse(text).(map[string]any)
	if isObject {
		all.takeValue(c, record)
	}
	return isObject
}

// takeComputedID tries an object for an event, where an id is more than one member.
func (all *columns) takeComputedID(c *column, object map[string]any) {
	if all.idField == nil {
		return
	}
	if id := all.idField.IDOf(all.ctx, object); id != "" {
		all.takeID(c.child(all, computedName), []byte(id))
	}
}
