// Package kinds is the one list of the kinds of source.
package kinds

import (
	"log/slog"

	"http_loader/internal/config"
	"http_loader/internal/source"
	"http_loader/internal/source/files"
	"http_loader/internal/source/paged"
	"http_loader/internal/source/scripted"
	"http_loader/internal/source/streamed"
	"http_loader/internal/source/templated"
)

// Blank returns a config that has every key, and no value yet. The first kind to claim an input gets it.
func Blank() *source.Config {
	return source.New(
		new(files.Kind),
		new(scripted.Kind),
		new(streamed.Kind),
		new(paged.Kind),
		templated.Kind{},
	)
}

// Parse checks an input's keys. A fault in a key is a *config.Error, with no secret in it. Templates write to log.
func Parse(in config.Input, log *slog.Logger) (*source.Config, error) {
	return config.Parse(in, log, Blank)
}
