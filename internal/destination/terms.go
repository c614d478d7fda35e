package destination

import (
	"cmp"
	"slices"
)

// Terms are what an input must keep to, so that what its outputs report is true.
type Terms struct {
	// Hazards has at most one for each output.
	Hazards []Hazard
	// MaxRecords and MaxBytes, of msgpack, are what a chunk must fit. Zero is no limit.
	MaxRecords, MaxBytes int
	// Dirs are the directories whose disks must have room: those of file outputs, and the buffers of others.
	// One may be relative to Fluent Bit's working directory, and may not exist yet.
	Dirs []string
}

// Terms returns those of the outputs together. An output that the table lacks is taken at its word.
func (p Pipeline) Terms(outputs []Plugin) Terms {
	var terms Terms
	for _, output := range outputs {
		row := rowOf(output.Name)
		if hazard, found := row.hazard(output, p.Version); found {
			terms.Hazards = append(terms.Hazards, hazard)
		}
		records := row.maxRecords
		if row.batch != nil {
			records = row.batch(output)
		}
		terms.MaxRecords = tighter(terms.MaxRecords, records)
		terms.MaxBytes = tighter(terms.MaxBytes, row.maxBytes)
		if row.dirs != nil {
			terms.Dirs = append(terms.Dirs, row.dirs(output, p.Version)...)
		}
	}
	slices.Sort(terms.Dirs)
	terms.Dirs = slices.Compact(terms.Dirs)
	return terms
}

// tighter returns the lower of two limits, where zero is none.
func tighter(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }
