//go:build linux

package main

import (
	"math"
	"slices"
	"time"
)

// unknown stands for a figure that was not measured, and so does anything computed from it.
var unknown = math.NaN()

// A quantity is one thing that a trial measures.
type quantity int

const (
	events quantity = iota
	requests
	feedMB     // of the events, before any compression
	seconds    // from the first request to the last record
	cpuSeconds // user and system, of the whole process
	peakMB

	medianDelayMS
	worstDelayMS

	sources
	corePercent
	anonymousMB
	fileBackedMB
	libraryMB
)

// A sample is the figures of one trial.
type sample map[quantity]float64

func (s sample) of(q quantity) float64 {
	if value, measured := s[q]; measured {
		return value
	}
	return unknown
}

func (s sample) per(q, unit quantity) float64 { return s.of(q) / s.of(unit) }

// sample gives the figures of a program that has ended, if it delivered what the feed holds.
func (t *trial) sample(records int, last time.Time) sample {
	if want := t.feed.total(); records != want {
		t.Fatalf("delivered %d records, want %d", records, want)
	}
	began, asked := t.feed.traffic()
	if asked == 0 {
		began = t.started // it read the events from a file
	}
	state := t.cmd.ProcessState
	return sample{
		events:     float64(records),
		requests:   float64(asked),
		feedMB:     t.feed.eventSize() * float64(records) / 1e6,
		seconds:    last.Sub(began).Seconds(),
		cpuSeconds: (state.UserTime() + state.SystemTime()).Seconds(),
		peakMB:     t.peakMB(),
	}
}

// results are the samples of each row, by its name.
type results map[string][]sample

// of returns the median of each of a row's figures on its own.
func (r results) of(name string) sample {
	values := map[quantity][]float64{}
	for _, s := range r[name] {
		for q, value := range s {
			values[q] = append(values[q], value)
		}
	}
	medians := sample{}
	for q := range values {
		medians[q] = median(values[q])
	}
	return medians
}

func median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
