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
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// A failure is an error of the work itself. Any other is one of usage or config.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // a second signal ends the process at once
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error, and the position is still saved

	root := &cobra.Command{
		Use:           "http-loader",
		Short:         "Poll HTTP APIs as the Fluent Bit input http_loader does",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), demoCommand())
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "http-loader:", err)
		if _, failed := errors.AsType[failure](err); failed {
			os.Exit(exitFailure)
		}
		os.Exit(exitUsage)
	}
}
