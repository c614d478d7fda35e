package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/inputs"
	"http_loader/internal/cli/try"
)

func tryCommand() *cobra.Command {
	var (
		path    configFlag
		options try.Options
	)
	cmd := &cobra.Command{
		Use:   "try -c CONFIG [INPUT]",
		Short: "Show one poll step by step, and leave the position alone",
		Long: `Make one poll of an input, or of each in turn, and show its requests, responses
and records, and what would be asked next and why. Secrets are masked.

It starts from the saved position, unless that is in use, and does not move it.
A refresh token that the server replaces is saved for the next run.`,
		Example: `  http-loader try -c fluent-bit.yaml
  http-loader try -c fluent-bit.yaml okta --pages 1 --full`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: path.completeArgument,
		RunE: func(cmd *cobra.Command, names []string) error {
			if options.Pages < 0 {
				return errors.New("--pages cannot be negative")
			}
			all, err := inputs.Read(cmd.Context(), string(path), names...)
			for i, in := range all {
				if i > 0 {
					fmt.Fprintln(cmd.OutOrStdout())
				}
				err = errors.Join(err, tryInput(cmd, in, options))
				if cmd.Context().Err() != nil {
					break
				}
			}
			return err
		},
	}
	path.require(cmd)
	cmd.Flags().IntVarP(&options.Pages, "pages", "n", 3, "the most requests to send for an input; 0 for no limit")
	cmd.Flags().BoolVar(&options.Full, "full", false, "show every record and header, and up to 64 KiB of a body")
	return cmd
}

func tryInput(cmd *cobra.Command, in inputs.Input, options try.Options) error {
	log := textLogger(cmd.ErrOrStderr(), in.Name, slog.LevelInfo)
	c, err := in.Parse(log)
	if err != nil {
		return in.Fault(err)
	}
	t, err := try.Open(cmd.Context(), *c, options, cmd.OutOrStdout(), log)
	if err != nil {
		return in.Fault(err)
	}
	if err := errors.Join(t.Run(cmd.Context()), t.Close()); err != nil {
		return failure{fmt.Errorf("input %s: %w", in.Name, err)}
	}
	return nil
}
