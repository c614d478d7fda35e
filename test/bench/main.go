//go:build linux

// Bench times the plugin, the command and Benthos on one feed served on loopback. Run it from the
// repository's root, after building http_loader.so and bin/http-loader; make bench does both.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

type options struct {
	events, pageSize, runs int
	only                   string
	timeout                time.Duration
}

func main() {
	var o options
	flag.IntVar(&o.events, "events", 300_000, "events in the feed")
	flag.IntVar(&o.pageSize, "page", 1000, "events in a page")
	flag.IntVar(&o.runs, "runs", 3, "runs of each row; the medians are reported")
	flag.StringVar(&o.only, "only", "", "run the rows whose names match this regular expression")
	flag.DurationVar(&o.timeout, "timeout", 3*time.Minute, "the longest that one run may take")
	flag.Parse()
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := bench(o); err != nil {
		log.Fatal(err)
	}
}

func bench(o options) error {
	if min(o.events, o.pageSize, o.runs) < 1 {
		return errors.New("-events, -page and -runs must be at least 1")
	}
	only, err := regexp.Compile(o.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	f, err := serveFeed(o.events, o.pageSize)
	if err != nil {
		return err
	}
	defer f.close()
	fmt.Printf("%d events in %d pages, %.0f MB; medians of %d runs\n\n", f.events, f.pages(), float64(f.bytes())/1e6, o.runs)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The rows take turns, so that a busy spell on the machine does not fall on one of them alone.
	samples := map[string][]sample{}
	for run := 1; run <= o.runs; run++ {
		for _, r := range chosen {
			s, err := measure(ctx, r, f, o.timeout)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			log.Printf("run %d of %s: %.2f s", run, r.name, s.seconds)
			samples[r.name] = append(samples[r.name], s)
		}
	}
	return report(os.Stdout, chosen, samples, f.events)
}
