// Package probe tests init: what it recognises, and that the configs it prints run.
package probe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/flbconf"
	"http_loader/internal/cli/initcmd"
	"http_loader/test/rig"
)

const origin = "http://api.test"

// A bench is a rig whose clock shows a recent year, so that epochs are as long as today's.
type bench struct{ *rig.Rig }

func run(t *testing.T, test func(b bench)) {
	rig.Run(t, func(r *rig.Rig) {
		r.Sleep(time.Until(time.Date(2026, 3, 10, 15, 4, 5, 0, time.UTC)))
		test(bench{r})
	})
}

func (b bench) try(o initcmd.Options) (*initcmd.Result, error) {
	o.Dial = b.Dial
	if o.Keys = (rig.Keys{"no_proxy": "*"}).With(o.Keys); strings.HasPrefix(o.URL, "/") {
		o.URL = origin + o.URL
	}
	return initcmd.Run(b.Context(), o)
}

func (b bench) probe(o initcmd.Options) *initcmd.Result {
	b.Helper()
	result, err := b.try(o)
	b.Must(err)
	b.Cleanup(func() {
		if b.Failed() {
			b.Log(result.YAML())
		}
	})
	return result
}

// start runs the printed text, as Fluent Bit would read it.
func (b bench) start(result *initcmd.Result) *rig.Source {
	b.Helper()
	path := filepath.Join(b.TempDir(), "config.yaml")
	b.Must(os.WriteFile(path, []byte(result.YAML()), 0o600))
	file, err := flbconf.Read(path)
	b.Must(err)
	keys := rig.Keys{}
	for _, p := range file.Inputs[0].Properties {
		if keys[p.Key] = p.Value; p.Mangled || len(p.Unset) > 0 {
			b.Errorf("Fluent Bit would change the key %s", p.Key)
		}
	}
	return b.Start(keys)
}

// wantKeys checks keys given as "name=value". An empty value is a key that must be absent.
func (b bench) wantKeys(result *initcmd.Result, pairs ...string) {
	b.Helper()
	for _, pair := range pairs {
		name, want, _ := strings.Cut(pair, "=")
		if got := result.Keys().Get(name); got != want {
			b.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
