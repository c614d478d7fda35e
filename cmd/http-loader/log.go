package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/logging"
)

const program = "http-loader"

// logFlags say what is logged, and how.
type logFlags struct {
	format, level string
	verbose       bool
}

var logLevels = map[string]slog.Level{
	"error": slog.LevelError, "warn": slog.LevelWarn, "info": slog.LevelInfo, "debug": slog.LevelDebug,
}

func (f *logFlags) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.format, "log-format", "text", "the log's `format`: text or json")
	flags.StringVar(&f.level, "log-level", "info", "the least `level` to log: error, warn, info or debug")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log every request, as --log-level debug does")
	cmd.MarkFlagsMutuallyExclusive("log-level", "verbose")
}

func (f *logFlags) isJSON() bool { return f.format == "json" }

// loggers returns what gives the log of an input, or with no name that of the process.
func (f *logFlags) loggers(to io.Writer) (func(name string) *slog.Logger, error) {
	least, known := logLevels[f.level]
	if f.verbose {
		least = slog.LevelDebug
	}
	switch {
	case !known:
		return nil, fmt.Errorf("--log-level: %q is not one of error, warn, info, debug", f.level)
	case f.format == "text":
		return func(name string) *slog.Logger { return textLogger(to, cmp.Or(name, program), least) }, nil
	case !f.isJSON():
		return nil, fmt.Errorf("--log-format: %q is neither text nor json", f.format)
	}
	log := slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: least}))
	return func(name string) *slog.Logger {
		if name == "" {
			return log
		}
		return log.With("source", name)
	}, nil
}

func textLogger(to io.Writer, name string, least slog.Level) *slog.Logger {
	return slog.New(logging.Handler{
		Prefix: "[" + name + "] ",
		Wants:  func(level slog.Level) bool { return level >= least },
		Print: func(level slog.Level, line string) {
			fmt.Fprintf(to, "[%s] [%5s] %s\n", time.Now().Format("2006/01/02 15:04:05"), strings.ToLower(level.String()), line)
		},
	})
}
