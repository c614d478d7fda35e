package main

import (
	"log/slog"

	"http_loader/internal/config"
	"http_loader/internal/logging"
)

// Fluent Bit's log levels.
const (
	hostError = 1 + iota
	hostWarn
	hostInfo
	hostDebug
)

func hostLevel(level slog.Level) int {
	switch {
	case level >= slog.LevelError:
		return hostError
	case level >= slog.LevelWarn:
		return hostWarn
	case level >= slog.LevelInfo:
		return hostInfo
	}
	return hostDebug
}

// newLoggers returns what makes the log of the input, or of one of its sources. They go through Fluent Bit, at the
// input's log_level.
func newLoggers(b *bridge) func(name string) *slog.Logger {
	var enabled [hostDebug + 1]bool
	for level := hostError; level <= hostDebug; level++ {
		enabled[level] = b.logsAt(level)
	}
	return func(name string) *slog.Logger {
		return slog.New(logging.Handler{
			Prefix: "[input:" + config.PluginName + ":" + name + "] ",
			Wants:  func(level slog.Level) bool { return enabled[hostLevel(level)] },
			Print:  func(level slog.Level, line string) { b.log(hostLevel(level), line) },
		})
	}
}
