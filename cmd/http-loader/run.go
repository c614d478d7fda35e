package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/output"
	"http_loader/internal/cli/run"
	"http_loader/internal/cli/terminal"
	"http_loader/internal/config"
	"http_loader/template"
)

type runFlags struct {
	run.Options
	config   configFlag
	from, to string
	rotate   string
	log      logFlags
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run -c CONFIG",
		Short: "Poll the inputs of a config, and print one JSON record a line",
		Long: `Poll the http_loader inputs of a Fluent Bit config, and print one JSON record a
line. The log goes to standard error. Positions are shared with the plugin.

Signals:
  SIGTERM  save the positions and exit
  SIGHUP   reload the config, unless it has a fault, and reopen --output
  SIGUSR1  log how each input is doing, and its position`,
		Example: `  http-loader run -c fluent-bit.conf
  http-loader run -c sources.yaml --once --output events.ndjson
  http-loader run -c sources.yaml --output events.ndjson --output-rotate daily --log-format json
  http-loader run -c sources.yaml --input okta --from 7d --to 6d
  http-loader run -c sources.yaml --once --record tapes
  http-loader run -c sources.yaml --replay tapes`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.config.require(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.Inputs, "input", "i", nil, "run only the input of this `name`; may be repeated")
	flags.StringVarP(&f.Output, "output", "o", "", "append records to this `file`, which may be rotated")
	flags.StringVar(&f.rotate, "output-rotate", "", "begin a new file at a `limit`: daily, or a size such as 100M")
	flags.BoolVar(&f.Once, "once", false, "run one poll of each input, then exit")
	flags.StringVar(&f.from, "from", "", "read only a range, from this `time` or duration back")
	flags.StringVar(&f.to, "to", "now", "the `time` at which that range ends")
	flags.StringVar(&f.Record, "record", "", "also write each exchange to this `directory`")
	flags.StringVar(&f.Replay, "replay", "", "take responses from this `directory`, and send nothing")
	f.log.define(cmd)
	must(errors.Join(
		cmd.RegisterFlagCompletionFunc("input", f.config.completeName), cmd.MarkFlagDirname("record"), cmd.MarkFlagDirname("replay"),
	))
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command) (err error) {
	screen := terminal.NewScreen(os.Stderr)
	if f.Log, err = f.log.loggers(screen); err != nil {
		return err
	}
	if !f.log.isJSON() && terminal.Is(os.Stderr) && (f.Output != "" || !mayReachTerminal(os.Stdout)) {
		f.Progress = screen
	}
	err = f.poll(cmd)
	if err != nil && f.log.isJSON() {
		f.Log("").Error(err.Error())
		return logged{err}
	}
	return err
}

func (f *runFlags) poll(cmd *cobra.Command) (err error) {
	if f.Replay != "" && (f.Record != "" || f.from != "") {
		return errors.New("--replay goes with neither --record nor --from")
	}
	if f.Range, err = f.pastRange(cmd); err != nil {
		return err
	}
	if f.rotate != "" {
		if f.Output == "" {
			return errors.New("--output-rotate needs --output")
		}
		if f.Rotate, err = output.ParsePolicy(f.rotate); err != nil {
			return fmt.Errorf("--output-rotate: %w", err)
		}
	}
	f.Config = string(f.config)
	err = run.Run(cmd.Context(), f.Options)
	if _, usage := errors.AsType[run.ConfigError](err); usage {
		return err
	}
	return failed(err)
}

// mayReachTerminal is true of a pipe too, as a footer would erase what jq or a pager has printed.
func mayReachTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || terminal.Is(file) || info.Mode()&os.ModeNamedPipe != 0
}

// pastRange returns the range of --from and --to, or nil.
func (f *runFlags) pastRange(cmd *cobra.Command) (*template.Window, error) {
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
