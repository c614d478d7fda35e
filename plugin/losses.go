package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// losses follows Fluent Bit's counters of the records that it gave up on. Outputs count for all inputs
// together. Only from 4.2 is there also a count for each input, which costs more to read.
type losses struct {
	engine engine
	input  string

	byOutput map[string]float64
	byRoute  map[string]float64
	evicted  float64
	retries  float64
}

// A report is what has happened since the counters were last read.
type report struct {
	dropped string // who dropped records that may be ours, or empty
	certain bool   // they were ours
	retried bool   // an output of ours will try something again
}

// read takes in a sight with the outputs' metrics.
func (l *losses) read(s sight) (r report, err error) {
	retries, _ := s.metrics.sum("fluentbit_output_retries_total")
	evicted, _ := s.metrics.sum("fluentbit_input_memrb_dropped_chunks")
	byOutput := s.metrics.counts("fluentbit_output_dropped_records_total", "name=")
	r.retried = retries > l.retries
	r.dropped = risen(l.byOutput, byOutput)
	if r.dropped != "" && l.engine.countsByRoute() {
		routes, err := l.engine.call(nil, 0, withRoutes)
		if err != nil {
			return report{}, err
		}
		byRoute := routes.metrics.counts("fluentbit_routing_logs_drop_records_total", fmt.Sprintf(`input="%s",output=`, l.input))
		// Records that match no output are counted under a name that is none.
		maps.DeleteFunc(byRoute, func(output string, _ float64) bool {
			_, exists := byOutput[output]
			return !exists
		})
		r.dropped, r.certain, l.byRoute = risen(l.byRoute, byRoute), true, byRoute
	}
	if evicted > l.evicted {
		r.dropped, r.certain = "the memory ring buffer", true
	}
	l.byOutput, l.evicted, l.retries = byOutput, evicted, retries
	return r, nil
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
