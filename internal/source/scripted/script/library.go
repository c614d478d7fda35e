package script

import (
	"embed"
	"sync"

	"github.com/dop251/goja"
)

//go:embed *.js
var library embed.FS

// The parts of the runtime that are written in JavaScript. Each is compiled when it is first needed.
var (
	boundsCode  = part("bounds.js")
	fetchCode   = part("fetch.js")
	integerCode = part("integer.js")
)

func part(name string) func() (*goja.Program, error) {
	return sync.OnceValues(func() (*goja.Program, error) {
		code, err := library.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return compile(name, string(code))
	})
}

// load runs a part, and returns the function that it gives.
func (c *call) load(code func() (*goja.Program, error)) goja.Callable {
	return c.function(must(c.vm.RunProgram(must(code()))))
}
