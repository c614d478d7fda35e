package inputs

import (
	"log/slog"
	"os"
	"regexp"
	"slices"

	"http_loader/internal/source"

	"http_loader/internal/secret"
)

// standIn passes for a token and for a host, and is not a text that an event would hold.
const standIn = "stand-in-for-a-secret.invalid"

var missingSecret = regexp.MustCompile(`secret (\S+) is missing`)

// StandIn puts a stand-in into this process's environment if err is that a secret is missing, so that
// parsing can get past it. It returns the variable's name.
func StandIn(err error) (name string, ok bool) {
	if err == nil {
		return "", false
	}
	match := missingSecret.FindStringSubmatch(err.Error())
	if match == nil || os.Getenv(match[1]) == standIn {
		return "", false
	}
	return match[1], os.Setenv(match[1], standIn) == nil
}

// ParseOffline is Parse for a source that will send nothing, and so can do without its secrets.
func (in Input) ParseOffline(log *slog.Logger) (*source.Config, error) {
	in.Properties = slices.Clone(in.Properties)
	for i, p := range in.Properties {
		if p.Value == "" && len(p.Unset) > 0 && (secret.Sensitive(p.Key) || secret.Sensitive(p.Unset[0]) || account.MatchString(p.Key)) {
			in.Properties[i].Value = standIn
		}
	}
	for {
		source, err := in.Parse(log)
		if _, again := StandIn(err); !again {
			return source, err
		}
	}
}

// account matches the keys that name whom a secret belongs to.
var account = regexp.MustCompile(`(_id|user)$`)
