// Package script runs a source's JavaScript hooks.
//
// Every call has a runtime of its own. So nothing outlives a call but what the hook returns, a failed
// call leaves no trace, and an idle source holds only compiled code.
package script

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"http_loader/internal/secret"
)

// A Hook is the name of a function that a script may define.
type Hook string

// The hooks.
const (
	GetAuth       Hook = "getAuth"
	BuildRequest  Hook = "buildRequest"
	ParseResponse Hook = "parseResponse"
	GetNextPage   Hook = "getNextPage"
	CommitState   Hook = "commitState"
)

const topLevel = "the top level"

var allHooks = []Hook{GetAuth, BuildRequest, ParseResponse, GetNextPage, CommitState}

// Options says what a script may do.
type Options struct {
	// Timeout is the time limit of one call, without the time that it waits for fetch.
	Timeout time.Duration
	Fetch   bool
	// Env is laid over the process's environment in ctx.env.
	Env     map[string]secret.Text
	Secrets *secret.Set
	Log     *slog.Logger // masks secrets already
}

// A Program is a compiled script. One goroutine at a time calls its hooks.
type Program struct {
	Options
	path  string
	code  *goja.Program
	hooks []Hook
	// stray is closed when a call that could not be interrupted has ended. It is nil if there is none.
	stray <-chan struct{}
}

// Load compiles a script, and runs its top level to see which hooks it defines.
func Load(path string, o Options) (*Program, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	code := strings.TrimPrefix(string(content), "\ufeff")
	p := &Program{Options: o, path: path}
	if p.code, err = compile(path, code); err != nil {
		return nil, err
	}
	p.hideNamedIn(code)
	if p.hooks, err = run(context.Background(), p, topLevel, Context{}, (*call).definedHooks); err != nil {
		return nil, err
	}
	return p, nil
}

// Has reports whether the script defines a hook.
func (p *Program) Has(hook Hook) bool { return slices.Contains(p.hooks, hook) }

func compile(name, code string) (_ *goja.Program, err error) {
	defer contain(&err)
	// A comment that names a source map would have the parser read that file.
	tree, err := goja.Parse(name, code, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	instrument(reflect.ValueOf(tree))
	return goja.CompileAST(tree, false)
}

// definedHooks refuses a hook that would be passed over in silence.
func (c *call) definedHooks() (hooks []Hook, err error) {
	err = c.guard(func() {
		globals := c.vm.GlobalObject().Keys()
		for _, hook := range allHooks {
			value := c.vm.Get(string(hook))
			if _, isFunction := goja.AssertFunction(value); isFunction {
				hooks = append(hooks, hook)
			} else if !absent(value) {
				c.throw("%s is not a function", hook)
			} else if i := slices.IndexFunc(globals, hook.isMisspeltAs); i >= 0 {
				c.throw("%s is no hook; did you mean %s?", globals[i], hook)
			}
		}
	})
	if err == nil && hooks == nil {
		err = errors.New("it defines none of getAuth, buildRequest, parseResponse, getNextPage and commitState")
	}
	return hooks, err
}

func (h Hook) isMisspeltAs(name string) bool {
	return name != string(h) && strings.EqualFold(strings.ReplaceAll(name, "_", ""), string(h))
}

// contain turns a panic of the interpreter into an error.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("the JavaScript engine failed: %v", r)
	}
}
