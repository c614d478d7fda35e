package script

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"http_loader/internal/secret"
)

// shortestCredential is the length from which a variable is taken for a credential whatever its name.
const shortestCredential = 8

var (
	// plainValue matches a URL with no user or query, and a date or time.
	plainValue = regexp.MustCompile(`^(https?://[^@?]*|\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?)$`)
	identifier = regexp.MustCompile(`\w+`)
)

// variable returns one of ctx.env.
func (p *Program) variable(name string) (value string, set bool, err error) {
	if text, given := p.Env[name]; given {
		value, err = text.Get()
		return value, true, err
	}
	value, set = os.LookupEnv(name)
	return value, set, nil
}

// hide makes a variable a secret, unless it is plainly none.
func (p *Program) hide(name, value string) {
	if (secret.Sensitive(name) || len(value) >= shortestCredential) && !plainValue.MatchString(value) {
		p.Secrets.Add("env."+name, value)
	}
}

// hideNamedIn hides the variables that a script names. Only a secret that is known at start can be
// kept out of the saved position, and put back after a restart. A short value such as true would
// be found there by chance.
func (p *Program) hideNamedIn(code string) {
	words := identifier.FindAllString(code, -1)
	for _, name := range p.variableNames() {
		value, _, _ := p.variable(name) // the config has checked its secrets
		if len(value) >= shortestCredential && slices.Contains(words, name) {
			p.hide(name, value)
		}
	}
}

func (p *Program) variableNames() []string {
	names := slices.Collect(maps.Keys(p.Env))
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// environment is ctx.env. It reads a variable only when the script does.
type environment struct{ c *call }

func (e environment) Get(name string) goja.Value {
	value, set, err := e.c.variable(name)
	if err != nil {
		e.c.throw("%v", err)
	}
	if !set {
		return nil
	}
	e.c.hide(name, value)
	return e.c.vm.ToValue(value)
}

func (e environment) Has(name string) bool      { return e.Get(name) != nil }
func (e environment) Keys() []string            { return e.c.variableNames() }
func (environment) Set(string, goja.Value) bool { return false }
func (environment) Delete(string) bool          { return false }
