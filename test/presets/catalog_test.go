package presets

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"http_loader/internal/source/kinds"

	"go.yaml.in/yaml/v3"

	"http_loader/internal/config"
	"http_loader/internal/preset"
	"http_loader/internal/source"
	"http_loader/test/vendors"
)

func load(t *testing.T, name string) *preset.Preset {
	t.Helper()
	p, err := preset.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryStreamHasASimulator(t *testing.T) {
	var streams, simulated []string
	for _, name := range preset.Names() {
		p := load(t, name)
		for _, stream := range p.Streams {
			streams = append(streams, name+"/"+stream.Name)
		}
		if p.Streams == nil {
			streams = append(streams, name)
		}
	}
	for _, api := range vendors.All() {
		simulated = append(simulated, api.String())
	}
	slices.Sort(streams)
	if slices.Sort(simulated); len(preset.Names()) != 24 || !slices.Equal(streams, simulated) {
		t.Errorf("the presets have %q,\nand the simulators %q", streams, simulated)
	}
}

// The simulators are reached by base_url, so only this shows where a preset goes without it. Nothing is sent.
func TestEveryExampleLeadsToItsVendor(t *testing.T) {
	const entra = " https://login.microsoftonline.com/00000000-0000-4000-8000-000000000000/oauth2/v2.0/token"
	for name, want := range map[string]string{
		"1password": "events.1password.com", "atlassian": "api.atlassian.com", "aws-cloudtrail": "cloudtrail.us-east-1.amazonaws.com",
		"carbon-black": "defense.conferdeploy.net", "cloudflare": "api.cloudflare.com", "datadog": "api.datadoghq.com",
		"crowdstrike": "api.crowdstrike.com https://api.crowdstrike.com/oauth2/token", "duo": "api-12345678.duosecurity.com",
		"dynatrace": "abc12345.live.dynatrace.com", "github": "api.github.com", "google-cloud": "logging.googleapis.com",
		"google-workspace": "admin.googleapis.com", "linear": "api.linear.app", "microsoft-graph": "graph.microsoft.com" + entra,
		"newrelic": "api.newrelic.com", "office365": "manage.office.com" + entra, "okta": "example.okta.com",
		"salesforce":  "example.my.salesforce.com https://example.my.salesforce.com/services/oauth2/token",
		"sentinelone": "example.sentinelone.net", "slack": "api.slack.com", "snyk": "api.snyk.io", "tailscale": "api.tailscale.com",
		"terraform": "app.terraform.io", "zendesk": "example.zendesk.com",
	} {
		t.Run(name, func(t *testing.T) {
			c := parseExample(t, load(t, name))
			home, err := source.Home(t.Context(), c.Config)
			if err != nil {
				t.Fatal(err)
			}
			endpoint := c.keys.Text("oauth2_token_url")
			if got := strings.TrimSpace(home.URL.Host + " " + endpoint); got != want || home.URL.Scheme != "https" {
				t.Errorf("got %s://%s, want %s", home.URL.Scheme, got, want)
			}
		})
	}
}

// withKeys is a config that keeps its Parser, which has the text of the keys that a preset has filled in.
type withKeys struct {
	*source.Config
	keys *config.Parser
}

func (c *withKeys) Finish(p *config.Parser) error {
	c.keys = p
	return c.Config.Finish(p)
}

func parseExample(t *testing.T, p *preset.Preset) *withKeys {
	var inputs []map[string]string
	if err := yaml.Unmarshal([]byte(p.Example()), &inputs); err != nil {
		t.Fatal(err)
	}
	var in config.Input
	for key, value := range inputs[0] {
		if name, isSecret := strings.CutPrefix(value, "{{secrets."); isSecret {
			t.Setenv(strings.TrimSuffix(name, "}}"), "some-secret")
		}
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	c, err := config.Parse(in, slog.New(slog.DiscardHandler), func() *withKeys { return &withKeys{Config: kinds.Blank()} })
	if err != nil {
		t.Fatal(err)
	}
	return c
}
