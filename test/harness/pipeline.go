package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Keys is one section of a config. A value that is a []string repeats its key in the classic format.
// Nested values, such as processors, need YAML and so a real host.
type Keys map[string]any

// With returns a copy with more keys. A nil value removes its key.
func (k Keys) With(more Keys) Keys {
	all := Keys{}
	maps.Copy(all, k)
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

// A Pipeline is a config, and how a host is started with it.
type Pipeline struct {
	Service                  Keys // beside hot_reload, which is always on
	Inputs, Filters, Outputs []Keys

	// Classic chooses that format over YAML. A stand-in always gets it.
	Classic bool
	// Plugins are the libraries to load, in order. The default is Library alone.
	Plugins []string
	// PluginsInConfig names them in the YAML config, and not on the command line.
	PluginsInConfig bool
	// Env is the host's whole environment, as NAME=value, beside a HOME of its own.
	Env []string
}

func (p Pipeline) service() Keys { return Keys{"hot_reload": "on"}.With(p.Service) }

func (p Pipeline) yaml() ([]byte, error) {
	sections := Keys{"inputs": p.Inputs, "outputs": p.Outputs}
	if len(p.Filters) > 0 {
		sections["filters"] = p.Filters
	}
	config := Keys{"service": p.service(), "pipeline": sections}
	if p.PluginsInConfig {
		config["plugins"] = p.Plugins
	}
	return yaml.Marshal(config)
}

func (p Pipeline) classic() []byte {
	var text []byte
	add := func(title string, sections ...Keys) {
		for _, section := range sections {
			text = fmt.Appendf(text, "[%s]\n", title)
			for _, key := range slices.Sorted(maps.Keys(section)) {
				values, repeated := section[key].([]string)
				if !repeated {
					values = []string{fmt.Sprint(section[key])}
				}
				for _, value := range values {
					text = fmt.Appendf(text, "    %s %s\n", key, strings.ReplaceAll(value, "\n", `\n`))
				}
			}
		}
	}
	add("SERVICE", p.service())
	add("INPUT", p.Inputs...)
	add("FILTER", p.Filters...)
	add("OUTPUT", p.Outputs...)
	return text
}
