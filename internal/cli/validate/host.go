package validate

import (
	"fmt"

	"http_loader/internal/cli/flbconf"
	"http_loader/internal/config"
)

// checkHost finds what trips Fluent Bit whatever the inputs are.
func (r *Report) checkHost(file *flbconf.Config) {
	if daemon, _ := file.Service.Find("daemon"); isOn(daemon.Value) {
		r.add(Error, daemon, "daemon on forks Fluent Bit after the plugin is loaded, which hangs it; "+
			"leave that to systemd or the container")
	}
	for _, quirk := range file.Quirks {
		switch at := (flbconf.Property{File: quirk.File, Line: quirk.Line}); quirk.Kind {
		case flbconf.LongLine:
			r.add(Warning, at, fmt.Sprintf("a classic line of %d bytes or more may be too long for other builds of Fluent Bit than 3.2 and 5.1; "+
				"move the value to a config_file or a secret, or use YAML", flbconf.LongestLine))
		case flbconf.CapitalName:
			r.add(Warning, at, "Fluent Bit 3.2 knows this key only in lower case; write name")
		}
	}
}

func isOn(value string) bool {
	on, _ := config.ParseBool(value) // anything else is off to Fluent Bit
	return on
}
