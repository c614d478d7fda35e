// Package inputs finds the http_loader inputs of a Fluent Bit config, and checks them as the plugin does.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/cli/flbconf"
	"http_loader/internal/config"
	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/internal/source/kinds"
)

// An Input is one http_loader input, as it is written.
type Input struct {
	flbconf.Section
	// Instance is Fluent Bit's own name for it, and Name that or its alias.
	Instance, Name string
	// CanLack is that of config.Input.
	CanLack func(secretName string) bool
}

// Of returns the inputs of a config.
func Of(file *flbconf.Config) (all []Input) {
	for id, section := range file.Inputs {
		if strings.EqualFold(section.Get("name"), config.PluginName) {
			instance := fmt.Sprintf("%s.%d", config.PluginName, id)
			all = append(all, Input{Section: section, Instance: instance, Name: cmp.Or(section.Get("alias"), instance)})
		}
	}
	return all
}

// ErrNone is the fault of a config that has no input of ours.
var ErrNone = errors.New("there is no input named " + config.PluginName)

// Read returns the inputs of the config at path: those that are named, or with no names all.
func Read(path string, names ...string) ([]Input, error) {
	file, err := flbconf.Read(path)
	if err != nil {
		return nil, err
	}
	all := Of(file)
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrNone)
	}
	for _, name := range names {
		if known := Names(all); !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no input %q, only %s", path, name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(in Input) bool { return len(names) > 0 && !slices.Contains(names, in.Name) }), nil
}

// Names returns the name of each input.
func Names(all []Input) (names []string) {
	for _, in := range all {
		names = append(names, in.Name)
	}
	return names
}

// Parse checks the input's keys. Its templates write to log.
func (in Input) Parse(log *slog.Logger) (*source.Config, error) {
	spec := config.Input{Name: in.Name, Alias: in.Get("alias"), CanLack: in.CanLack}
	for _, p := range in.Properties {
		spec.Properties = append(spec.Properties, config.Property{Key: p.Key, Value: p.Value})
	}
	return kinds.Parse(spec, log)
}

// Fault names the input in an error, with the line of the key that is at fault.
func (in Input) Fault(err error) error {
	var key string
	if fault, ok := errors.AsType[*config.Error](err); ok {
		key = fault.Key
	}
	at, _ := in.Find(key)
	return fmt.Errorf("%s:%d: input %s: %w", at.File, at.Line, in.Name, err)
}

// Check is Parse, and also finds what only opening the source would: a first request that cannot be rendered,
// and certificates and keys that cannot be used. It sends nothing and leaves the state alone.
func (in Input) Check(ctx context.Context) (_ *source.Config, err error) {
	quiet := slog.New(slog.DiscardHandler)
	c, err := in.Parse(quiet)
	if err != nil || c.Local {
		return c, err
	}
	defer func() { err = c.Secrets.MaskError(err) }()
	request, err := source.Home(ctx, c)
	if err != nil {
		return nil, err
	}
	client, err := httpclient.New(httpclient.Options{Config: c.Client, Home: request.URL, Secrets: c.Secrets, Log: quiet})
	if err != nil {
		return nil, err
	}
	client.Close()
	return c, nil
}

// account matches the keys that name whom a secret belongs to.
var account = regexp.MustCompile(`(_id|user)$`)

// ParseOffline is Parse for a source that will send nothing, and so can do without its secrets.
func (in Input) ParseOffline(log *slog.Logger) (*source.Config, error) {
	in.Properties, in.CanLack = slices.Clone(in.Properties), func(string) bool { return true }
	for i, p := range in.Properties {
		if p.Value == "" && len(p.Unset) > 0 && (secret.Sensitive(p.Key) || secret.Sensitive(p.Unset[0]) || account.MatchString(p.Key)) {
			in.Properties[i].Value = secret.StandIn
		}
	}
	return in.Parse(log)
}
