package main

import (
	"fmt"
	"slices"
	"strings"
)

// losses follows Fluent Bit's counters of the records that it gave up on. Outputs count for all inputs
// together. Only from 4.2 is there also a count for each input, which costs more to read.
type losses struct {
	engine engine
	input  string

	byOutput map[string]float64
	ours     map[string]float64 // by output
	unowned  map[string]float64 // by output
	evicted  float64
	retries  float64
}

// A report is what has happened since the counters were last read.
type report struct {
	dropped string // who dropped records that may be ours, or empty
	certain bool   // they were ours
	retried bool   // an output of ours will try something again
}

const (
	outputRecords = "fluentbit_output_proc_records_total"
	outputDrops   = "fluentbit_output_dropped_records_total"
	routeDrops    = "fluentbit_routing_logs_drop_records_total"
)

// read takes in a sight with the outputs' metrics.
func (l *losses) read(s sight) (r report, err error) {
	retries, _ := s.metrics.sum("fluentbit_output_retries_total")
	evicted, _ := s.metrics.sum("fluentbit_input_memrb_dropped_chunks")
	byOutput := s.metrics.counts(outputDrops, "", "name")
	r.retried = retries > l.retries
	r.dropped = risen(l.byOutput, byOutput)
	if r.dropped != "" && l.engine.countsByRoute() {
		all, err := l.engine.call(nil, 0, withRoutes)
		if err != nil {
			return report{}, err
		}
		r.dropped, r.certain = l.attribute(all.metrics)
	}
	if evicted > l.evicted {
		r.dropped, r.certain = "the memory ring buffer", true
	}
	l.byOutput, l.evicted, l.retries = byOutput, evicted, retries
	return r, nil
}

// attribute names the outputs that have dropped our records, or else records that are put down to no input.
func (l *losses) attribute(m metrics) (dropped string, certain bool) {
	ours := m.counts(routeDrops, fmt.Sprintf(`input="%s",`, l.input), "output")
	unowned := m.counts(outputDrops, "", "name")
	for output, count := range m.counts(routeDrops, "", "output") {
		if _, exists := unowned[output]; exists {
			unowned[output] -= count
		} else {
			delete(ours, output) // records that match no output are counted under a name that is none
		}
	}
	dropped = risen(l.ours, ours)
	if certain = dropped != ""; !certain {
		dropped = risen(l.unowned, unowned)
	}
	l.ours, l.unowned = ours, unowned
	return dropped, certain
}

// risen names the outputs whose counts have risen.
func risen(before, after map[string]float64) string {
	var names []string
	for name, count := range after {
		if count > before[name] {
			names = append(names, "output "+name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " and ")
}
