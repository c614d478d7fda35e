// Command http-loader runs the sources of a Fluent Bit config without Fluent Bit.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/version"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// A failure is an error of the work itself. Any other is one of usage or config.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// A logged error has been reported already.
type logged struct{ error }

func (l logged) Unwrap() error { return l.error }

// failed makes a failure of any error.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // a second signal ends the process at once
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error, and the position is still saved

	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if _, told := errors.AsType[logged](err); !told {
			fmt.Fprintln(os.Stderr, program+":", terminal.Safe(err.Error()))
		}
		if _, failed := errors.AsType[failure](err); failed {
			os.Exit(exitFailure)
		}
		os.Exit(exitUsage)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   program,
		Short: "Poll HTTP APIs as the Fluent Bit input http_loader does",
		Long: `Poll HTTP APIs as the Fluent Bit input http_loader does, from the same config.

The exit status is 0, 1 for a failure, or 2 for bad usage or a bad config.`,
		Example: `  http-loader validate -c fluent-bit.yaml
  http-loader try -c fluent-bit.yaml
  http-loader run -c fluent-bit.yaml --once`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(versionLine())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		runCommand(), validateCommand(), tryCommand(), initCommand(), stateCommand(), lettersCommand(), coverageCommand(),
		verifyCommand(), backfillCommand(), presetsCommand(), demoCommand(), versionCommand(),
	)
	return root
}
