//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

// unknown stands for a figure that was not measured, and so does anything computed from it.
var unknown = math.NaN()

func report(w io.Writer, chosen []row, samples map[string][]sample, events int) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "row\tevents\tseconds\tevents/s\tCPU s\tpeak MB\tagainst\tspeed\tCPU\tmemory")
	for _, r := range chosen {
		own, base := medians(samples[r.name]), medians(samples[r.baseline])
		fmt.Fprintf(table, "%s\t%d\t%.2f\t%.0f\t%.2f\t%s\t%s\t%s\t%s\t%s\n",
			r.name, events, own.seconds, float64(events)/own.seconds, own.cpu, figure("%.0f", own.peakMB), r.baseline,
			figure("%.2fx", base.seconds/own.seconds), figure("%.2fx", own.cpu/base.cpu), figure("%.2fx", own.peakMB/base.peakMB))
	}
	return table.Flush()
}

func figure(format string, value float64) string {
	if math.IsNaN(value) {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

// medians takes the median of each figure on its own.
func medians(samples []sample) sample {
	median := func(of func(sample) float64) float64 {
		if len(samples) == 0 {
			return unknown
		}
		values := make([]float64, len(samples))
		for i, s := range samples {
			values[i] = of(s)
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return sample{
		seconds: median(func(s sample) float64 { return s.seconds }),
		cpu:     median(func(s sample) float64 { return s.cpu }),
		peakMB:  median(func(s sample) float64 { return s.peakMB }),
	}
}
