package script

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/dop251/goja"
)

const (
	// mostLines is how many lines one call may log.
	mostLines = 100
	// longestLine is how many characters of a line or an error are shown.
	longestLine = 2000
)

// A console keeps a call's lines until it has ended. Only then is it known which secrets it returned.
type console struct {
	mu    sync.Mutex // a call that was given up may still be writing
	lines []line
	count int
}

type line struct {
	level slog.Level
	text  string
}

func (c *console) add(level slog.Level, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	if c.count <= mostLines {
		c.lines = append(c.lines, line{level, text})
	}
}

func (c *console) flush(ctx context.Context, p *Program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.lines {
		p.Log.Log(ctx, l.level, "script: "+p.shown(l.text))
	}
	if c.count > mostLines {
		p.Log.Warn(fmt.Sprintf("script: %d more lines of one call are left out", c.count-mostLines))
	}
}

// shown makes a script's text fit for the log. Masking comes first, as a secret that was cut would no
// longer be known.
func (p *Program) shown(text string) string {
	text = p.Secrets.Mask(text)
	if cut := fmt.Sprintf("%.*s", longestLine, text); cut != text {
		text = cut + "…"
	}
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(text)
}

func (c *call) addConsole() {
	object := c.vm.NewObject()
	for name, level := range map[string]slog.Level{
		"debug": slog.LevelDebug, "log": slog.LevelInfo, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError,
	} {
		c.set(object, name, func(in goja.FunctionCall) goja.Value {
			words := make([]string, len(in.Arguments))
			for i, argument := range in.Arguments {
				words[i] = c.describe(argument)
				c.reserve(2 * len(words[i]))
			}
			c.console.add(level, strings.Join(words, " "))
			return goja.Undefined()
		})
	}
	c.set(c.vm.GlobalObject(), "console", object)
}

// describe gives objects and arrays as JSON where they have any, and all else as String would.
func (c *call) describe(value goja.Value) string {
	if object, ok := value.(*goja.Object); ok && object.ClassName() != "Error" {
		var text []byte
		if c.vm.Try(func() { text = c.encode(object) }) == nil && text != nil {
			return string(text)
		}
	}
	return value.String()
}
