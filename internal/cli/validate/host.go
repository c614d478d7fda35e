package validate

import (
	"http_loader/internal/cli/flbconf"
	"http_loader/internal/config"
)

// checkHost finds what trips Fluent Bit whatever the inputs are.
func (r *Report) checkHost(file *flbconf.Config) {
	daemon, _ := file.Service.Find("daemon")
	if on, _ := config.ParseBool(daemon.Value); on { // anything else is off to Fluent Bit
		r.add(Error, daemon.Position, "daemon on forks Fluent Bit after the plugin is loaded, which hangs it; "+
			"leave that to systemd or the container")
	}
	for _, quirk := range file.Quirks {
		r.add(Warning, quirk.Position, quirk.Err.Error())
	}
}
