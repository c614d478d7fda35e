package main

import (
	"fmt"
	"slices"
	"strings"
)

// losses follows Fluent Bit's counters of the records that it gave up on. Outputs count for all inputs
// together. Only from 4.2 is there also a count for each input, which costs more to read.
type losses struct {
	host  host
	input string
	route *route

	outputs outputCounts
	shares  shares
	evicted float64
}

// counts are by output.
type counts map[string]float64

type outputCounts struct {
	drops counts // of records
	// These are of chunks: put off, given up after the last retry, and refused outright.
	retries, exhausted, errors counts
}

// shares are of the drops: those of this input, and those with the ones of its emitters and of no input.
type shares struct{ ours, possible counts }

// A report is what has happened since the counters were last read.
type report struct {
	dropped string // who dropped records that may be ours, or empty
	certain bool   // they were ours
	retried string // who will try something again, or empty
}

const (
	outputDrops = "fluentbit_output_dropped_records_total"
	routeDrops  = "fluentbit_routing_logs_drop_records_total"
)

// read takes in a snapshot with the outputs' metrics. wasRetried says that an outstanding write may have been.
func (l *losses) read(s snapshot, wasRetried bool) (r report, err error) {
	before, now := l.outputs, countOutputs(s.metrics)
	for _, output := range l.route.outputs {
		if _, counted := now.drops[output]; !counted {
			return report{}, unproved("output " + output + " does not count what it drops")
		}
	}
	dropped := l.risen(before.drops, now.drops)
	if len(dropped) > 0 && l.host.countsByRoute() {
		all, err := l.host.call(nil, 0, withRoutes)
		if err != nil {
			return report{}, err
		}
		now = countOutputs(all.metrics)
		dropped, r.certain = l.attribute(all.metrics, now.drops)
	}
	retried := l.risen(before.retries, now.retries)
	if !wasRetried && len(retried) == 0 {
		// What ran out of retries cannot be ours.
		dropped = slices.DeleteFunc(dropped, func(output string) bool {
			return now.exhausted[output] > before.exhausted[output] && now.errors[output] == before.errors[output]
		})
	}
	r.dropped, r.retried = nameOutputs(dropped), nameOutputs(retried)
	evicted := s.metrics.sum("fluentbit_input_memrb_dropped_chunks")
	if evicted > l.evicted {
		r.dropped, r.certain = "the memory ring buffer", true
	}
	l.outputs, l.evicted = now, evicted
	return r, nil
}

func countOutputs(m metrics) outputCounts {
	return outputCounts{
		drops:     m.counts(outputDrops, "", "name"),
		retries:   m.counts("fluentbit_output_retries_total", "", "name"),
		exhausted: m.counts("fluentbit_output_retries_failed_total", "", "name"),
		errors:    m.counts("fluentbit_output_errors_total", "", "name"),
	}
}

// attribute returns the outputs that have dropped records which are not put down to some other input.
func (l *losses) attribute(m metrics, drops counts) (dropped []string, certain bool) {
	dropsOf := func(input string) counts { return m.counts(routeDrops, fmt.Sprintf(`input="%s",`, input), "output") }
	now := shares{ours: dropsOf(l.input), possible: dropsOf(l.input)}
	for output, owned := range m.counts(routeDrops, "", "output") {
		now.possible[output] -= owned
	}
	now.possible.add(drops)
	for _, emitter := range l.route.emitters {
		now.possible.add(dropsOf(emitter))
	}
	dropped, certain = l.risen(l.shares.possible, now.possible), len(l.risen(l.shares.ours, now.ours)) > 0
	l.shares = now
	return dropped, certain
}

func (c counts) add(more counts) {
	for output, count := range more {
		c[output] += count
	}
}

// risen returns those of our outputs whose counts have risen.
func (l *losses) risen(before, after counts) (outputs []string) {
	for _, output := range l.route.outputs {
		if after[output] > before[output] {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

func nameOutputs(outputs []string) string {
	if len(outputs) == 0 {
		return ""
	}
	return "output " + strings.Join(outputs, " and output ")
}
