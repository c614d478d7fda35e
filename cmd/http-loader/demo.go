package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/demo"
)

func demoCommand() *cobra.Command {
	var (
		address string
		options demo.Options
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a local audit-log API to try things on",
		Long:  "Serve a local audit-log API to try things on.\nIts front page lists an endpoint for each paging style.",
		Example: `  http-loader demo
  http-loader demo --listen 127.0.0.1:9000 --backlog 100000 --every 0`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Backlog < 0 || options.Every < 0 {
				return errors.New("--backlog and --every cannot be negative")
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return failure{err}
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "The demo API is at http://%s/\n", listener.Addr())
			server := &http.Server{Handler: demo.New(options), ReadHeaderTimeout: time.Minute}
			context.AfterFunc(cmd.Context(), func() { _ = server.Close() })
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return failure{err}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "listen", demo.DefaultAddress, "`address` to listen on")
	cmd.Flags().IntVar(&options.Backlog, "backlog", 50, "`number` of events from before the start")
	cmd.Flags().DurationVar(&options.Every, "every", time.Second, "time between new events; 0 for none")
	return cmd
}
