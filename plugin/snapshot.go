package main

import (
	"errors"
	"iter"
	"strconv"
	"strings"
	"syscall"
)

// errExiting is the answer to a call once Fluent Bit has begun to close the input.
var errExiting = errors.New("the input is exiting")

// An option is one of enum hl_option.
type option int

// A host is Fluent Bit, as the bridge reaches it. Calls must not overlap.
type host interface {
	// call appends records, if there are any, lets the engine take them, and looks at the result.
	call(data []byte, records int, options option) (snapshot, error)
	// survey reads the pipeline. It is called once with no tag, before the first write, and may then be asked about
	// the tags that a * in the input's stands for.
	survey(tag string) (route, error)
	// useTag gives the records of later calls a tag. Empty is the input's own.
	useTag(tag string)
	paused() bool
	countsByRoute() bool
}

// A chunk is struct hl_chunk.
type chunk struct {
	id            uint64
	size, records int
	emitted       bool
}

// A snapshot is struct hl_snapshot.
type snapshot struct {
	appendFailed, paused bool
	storageError         syscall.Errno
	heldBefore, held     int
	// listed says that the chunks were asked for.
	listed  bool
	chunks  []chunk
	metrics metrics

	// The rest is of an escort. wrote says that it had records, and did not decline them.
	escorted, wrote, declined             bool
	crowded, jammed, cycle                bool
	chunksBefore, chunksRouted            []chunk
	metricsBefore, filtersBefore, filters metrics
}

// metrics is Fluent Bit's text form: a line is `time name{label="value",…} = number`.
type metrics string

// series yields the labels and the value of each series of a metric.
func (m metrics) series(name string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for rest := string(m); ; {
			var found bool
			_, rest, found = strings.Cut(rest, "Z "+name+"{")
			if !found {
				return
			}
			line, _, _ := strings.Cut(rest, "\n")
			if i := strings.LastIndex(line, "} = "); i >= 0 {
				value, err := strconv.ParseFloat(line[i+len("} = "):], 64)
				if err == nil && !yield(line[:i], value) {
					return
				}
			}
		}
	}
}

func (m metrics) has(name string) bool { return strings.Contains(string(m), "Z "+name+"{") }

// sum adds up a metric's series.
func (m metrics) sum(name string) (total float64) {
	for _, value := range m.series(name) {
		total += value
	}
	return total
}

// rise returns how far a metric has risen since an earlier reading.
func (m metrics) rise(earlier metrics, name string) int { return int(m.sum(name) - earlier.sum(name)) }

// counts returns a metric's values by their last label. Only series whose labels start with prefix count.
func (m metrics) counts(name, prefix, last string) counts {
	counts := counts{}
	for labels, value := range m.series(name) {
		if _, label, ok := strings.Cut(labels, last+`="`); ok && strings.HasPrefix(labels, prefix) {
			counts[strings.TrimSuffix(label, `"`)] += value
		}
	}
	return counts
}
