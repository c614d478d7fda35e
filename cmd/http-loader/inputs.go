package main

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/flbconf"
	"http_loader/internal/logline"
)

// An input is one http_loader input of a config file.
type input struct {
	*config.Source
	log   *slog.Logger
	place string // its file and line
}

// fault names the input in an error.
func (in input) fault(name string, err error) error {
	return fmt.Errorf("%s: input %s: %w", in.place, name, err)
}

// readInputs returns the http_loader inputs of a Fluent Bit config, named as Fluent Bit names them.
func readInputs(path string, logs io.Writer, level slog.Level) ([]input, error) {
	file, err := flbconf.Read(path)
	if err != nil {
		return nil, err
	}
	var inputs []input
	for id, section := range file.Inputs {
		if !strings.EqualFold(section.Get("name"), config.PluginName) {
			continue
		}
		spec := config.Input{Name: section.Get("alias"), Alias: section.Get("alias")}
		if spec.Name == "" {
			spec.Name = fmt.Sprintf("%s.%d", config.PluginName, id)
		}
		for _, p := range section.Properties {
			spec.Properties = append(spec.Properties, config.Property{Key: p.Key, Value: p.Value})
		}
		in := input{log: newLogger(logs, spec.Name, level), place: fmt.Sprintf("%s:%d", section.File, section.Line)}
		if in.Source, err = config.Parse(spec, in.log); err != nil {
			return nil, in.fault(spec.Name, err)
		}
		inputs = append(inputs, in)
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("%s has no input named %s", path, config.PluginName)
	}
	return inputs, nil
}

func newLogger(to io.Writer, name string, least slog.Level) *slog.Logger {
	return slog.New(logline.Handler{
		Prefix: "[" + name + "] ",
		Wants:  func(level slog.Level) bool { return level >= least },
		Print: func(level slog.Level, line string) {
			fmt.Fprintf(to, "[%s] [%5s] %s\n", time.Now().Format("2006/01/02 15:04:05"), strings.ToLower(level.String()), line)
		},
	})
}
