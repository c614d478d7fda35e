package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/config"
	"http_loader/internal/output"
	"http_loader/internal/poll"
	"http_loader/internal/record"
	"http_loader/template"
)

// errInterrupted keeps a script from taking part of a poll or of a range for the whole.
var errInterrupted = errors.New("interrupted before the poll was complete")

type runFlags struct {
	config, output string
	from, to       string
	once, verbose  bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run -c CONFIG",
		Short: "Poll the http_loader inputs of a Fluent Bit config, and print one JSON record a line",
		Example: "  http-loader run -c fluent-bit.conf\n" +
			"  http-loader run -c sources.yaml --once --output events.ndjson",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().StringVarP(&f.config, "config", "c", "", "Fluent Bit config, YAML or classic")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "append records to this `file`, not to standard output")
	cmd.Flags().BoolVar(&f.once, "once", false, "run one poll of each input, then exit")
	cmd.Flags().StringVar(&f.from, "from", "", "collect only the range from this `time` (or duration back), leaving the saved state alone")
	cmd.Flags().StringVar(&f.to, "to", "now", "the `time` at which that range ends")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "log every request")
	_ = cmd.MarkFlagRequired("config") // fails only for a flag that does not exist
	return cmd
}

func (f runFlags) run(cmd *cobra.Command) (err error) {
	level := slog.LevelInfo
	if f.verbose {
		level = slog.LevelDebug
	}
	past, err := f.pastRange(cmd)
	if err != nil {
		return err
	}
	f.once = f.once || past != nil
	inputs, err := readInputs(f.config, cmd.ErrOrStderr(), level)
	if err != nil {
		return err
	}
	sources := make([]*poll.Source, len(inputs))
	for i, in := range inputs {
		options := poll.Options{Config: in.Source, Log: in.log, Encoding: record.JSONLines, Once: f.once, Range: past}
		source, err := poll.Open(cmd.Context(), options)
		if err != nil {
			return in.fault(in.Name, err)
		}
		defer source.Close()
		if err := source.StateError(); err != nil {
			return failure{in.fault(in.Name, err)}
		}
		sources[i] = source
	}
	out, err := output.Open(f.output)
	if err != nil {
		return failure{err}
	}
	defer out.Close()
	if err := f.poll(cmd.Context(), inputs, sources, out); err != nil {
		return failure{err}
	}
	return nil
}

// pastRange returns the range of --from and --to, or nil.
func (f runFlags) pastRange(cmd *cobra.Command) (*template.Window, error) {
	if f.from == "" {
		if cmd.Flags().Changed("to") {
			return nil, errors.New("--to needs --from")
		}
		return nil, nil
	}
	from, err := config.ParseMoment(f.from)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	to, err := config.ParseMoment(f.to)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	now := time.Now()
	if !from.Time(now).Before(to.Time(now)) {
		return nil, errors.New("--from must be before --to")
	}
	return &template.Window{Start: from.Time(now), End: to.Time(now)}, nil
}

// poll runs the sources until all have ended, or all with exit_on_stop have, or the output is broken.
func (f runFlags) poll(ctx context.Context, inputs []input, sources []*poll.Source, out *output.Output) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var all, holdingExit sync.WaitGroup
	errs, anyHolds := make([]error, len(inputs)), false
	for i, in := range inputs {
		holds := in.ExitOnStop && !f.once
		if holds {
			holdingExit.Add(1)
			anyHolds = true
		}
		all.Go(func() {
			if holds {
				defer holdingExit.Done()
			}
			err := sources[i].Run(ctx, out.Sink(in.Delivery))
			if errors.Is(err, context.Canceled) {
				if err = nil; f.once {
					err = errInterrupted
				}
			}
			if err == nil {
				return
			}
			if errs[i] = fmt.Errorf("input %s: %w", in.Name, err); !f.once {
				cancel()
			}
		})
	}
	if anyHolds {
		holdingExit.Wait()
		cancel()
	}
	all.Wait()
	return errors.Join(errs...)
}
