package config

import (
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/secret"
)

// Fluent Bit puts in a ${VAR} before we see it, so any free text may hold a secret that no Set knows.
// Only the values that are listed here are shown, and so a new kind of value starts out hidden.
var (
	plainKinds = []string{
		flagKind, "duration", "time or duration", "time format", "size", "number", "rate", "count or percentage", "jq", "globs",
	}
	plainKeys = regexp.MustCompile(`^(preset|stream|region|charset|source_tag|next_url_header|link_rel|rate_limit_headers|admin_listen)$|_(param|dir|scopes)$`)
	// addressHost is what is shown of a URL. A path may be a secret, as that of a webhook is.
	addressHost = regexp.MustCompile(`^https?://[\w.-]+(:\d+)?(/|$)`)
	// timingKeys are templates, which are shown when they are a mere duration or count.
	timingKeys = []string{"wait", "pull_interval", "max_retries"}
)

// Shown returns the keys that the user wrote, those of a config_file too, with secret.Hidden for every
// value that could hold a secret.
func (s *Common) Shown() map[string]string {
	shown := map[string]string{}
	for name, text := range s.shown {
		shown[name] = s.Secrets.Mask(text)
	}
	return shown
}

func (p *Parser) show(own keys) map[string]string {
	shown := map[string]string{}
	for name, given := range own {
		row, _ := find(p.rows, name)
		shown[name] = row.show(given.text(row.Value))
	}
	return shown
}

func (k Key) show(text string) string {
	isChoice := strings.HasPrefix(k.Value.kind, "`")
	switch {
	case isChoice, slices.Contains(plainKinds, k.Value.kind), plainKeys.MatchString(k.Name):
		return text
	case k.Value.address && !strings.Contains(text, "@"):
		if host := addressHost.FindString(text); host != text {
			return host + secret.Hidden
		}
		return text
	case slices.Contains(timingKeys, k.Name) && !strings.Contains(text, "{{"):
		return text
	}
	return secret.Hidden
}
