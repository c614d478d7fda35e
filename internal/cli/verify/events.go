package verify

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/storage"
)

// Events holds those that the API has, in a temporary file.
type Events struct {
	file  *os.File
	out   *gob.Encoder
	count int
	// unnamed counts those with no id of their own.
	unnamed int
	shape   shape
	first   engine.Event
}

// NewEvents returns none. The caller closes them.
func NewEvents() (*Events, error) {
	file, err := storage.Scratch(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("the API's ids need a temporary file; set TMPDIR: %w", err)
	}
	return &Events{file: file, out: gob.NewEncoder(file)}, nil
}

// Close frees the file.
func (e *Events) Close() error { return e.file.Close() }

// Add takes more.
func (e *Events) Add(more []engine.Event) error {
	for _, event := range more {
		if e.count == 0 {
			e.first = event
		}
		e.count++
		if event.Own == "" {
			e.unnamed++
		} else {
			e.shape.add(event.Own)
		}
	}
	if err := e.out.Encode(more); err != nil {
		return fmt.Errorf("cannot keep the API's ids; free some space, or set TMPDIR: %w", err)
	}
	return nil
}

func (e *Events) each(ctx context.Context, visit func(*engine.Event) error) error {
	in := gob.NewDecoder(bufio.NewReader(interruptible{ctx, io.NewSectionReader(e.file, 0, math.MaxInt64)}))
	for {
		var some []engine.Event
		if err := in.Decode(&some); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range some {
			if err := visit(&some[i]); err != nil {
				return err
			}
		}
	}
}

// index also has the id that id_field gives an event that shares its own with another.
func (e *Events) index(ctx context.Context, naming engine.Naming) (index, error) {
	x := make(index, 0, e.count+e.count/64)
	err := e.each(ctx, func(event *engine.Event) error {
		x = append(x, keyOf(event.ID))
		return nil
	})
	slices.Sort(x)
	shared := naming.SharedIDs
	for i := 1; i < len(x) && !shared; i++ {
		shared = x[i] == x[i-1]
	}
	if err != nil || naming.IDField == "" || !shared {
		return x, err
	}
	own := x
	err = e.each(ctx, func(event *engine.Event) error {
		if start, end := own.find(event.ID); end-start > 1 || naming.SharedIDs {
			x = append(x, keyOf(decode.VersionID(event.ID, event.Digest)))
		}
		return nil
	})
	slices.Sort(x)
	return x, err
}

// A Comparison is what an export has of the API's events.
type Comparison struct {
	// Column is where the ids were found, if any were.
	Column        string
	Held, Missing int
	// Pending counts those that it lacks, as the input has yet to read them.
	Pending int
}

// Compare reads an export, and gives each event that it lacks to missing, with its id as the export would have it.
func (e *Events) Compare(ctx context.Context, export *Export, naming engine.Naming, missing func(id string, event storage.ID) error) (Comparison, error) {
	x, err := e.index(ctx, naming)
	if err != nil {
		return Comparison{}, err
	}
	all := &columns{ctx: ctx, index: x, shape: &e.shape, naming: naming, only: export.Column}
	all.readIDPath()
	if err := export.read(ctx, all); err != nil {
		return Comparison{}, err
	}
	chosen, err := all.choose(e.count)
	switch {
	case err != nil:
		return Comparison{}, err
	case chosen == nil && e.count > 0 && !export.MayLackAll:
		return Comparison{}, all.noMatch(e.count, cmp.Or(e.first.Own, naming.Salt.Format(e.first.ID)))
	case chosen == nil:
		chosen = &column{}
	case chosen.ours == 0 && e.unnamed > 0:
		return Comparison{}, wrongFile("%d events have no id at id_path, so only the ids of id_field can show whether they are there", e.unnamed)
	}
	result := Comparison{Column: chosen.name}
	err = e.each(ctx, func(event *engine.Event) error {
		switch {
		case chosen.claim(x, event):
			result.Held++
		case event.Pending:
			result.Pending++
		default:
			result.Missing++
			if chosen.ours > 0 || event.Own == "" {
				return missing(naming.Salt.Format(event.FieldID()), event.ID)
			}
			return missing(event.Own, event.ID)
		}
		return nil
	})
	return result, err
}

// claim reports whether a column has an event. Each of its values stands for one event only.
func (c *column) claim(x index, event *engine.Event) bool {
	if c.ours > 0 && c.marks.unmark(x.find(decode.VersionID(event.ID, event.Digest))) {
		return true
	}
	return c.marks.unmark(x.find(event.ID))
}
