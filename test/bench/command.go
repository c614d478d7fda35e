//go:build linux

package main

import (
	"bytes"
	"context"
	"io"
	"os"
)

// command is http-loader run, writing to a file.
type command struct{ keys keys }

func (command) program() string { return "bin/http-loader" }

func (c command) run(_ context.Context, t trial) (delivery, error) {
	input, output := loaderInput(t, c.keys), t.path("records.ndjson")
	input["exit_on_stop"] = "on"
	config := keys{"pipeline": keys{"inputs": []keys{input}}}
	if err := t.start(config, "run", "-c", t.configPath(), "--output", output); err != nil {
		return delivery{}, err
	}
	return t.runToEnd(output, func(file *os.File) (int, error) {
		var lines lineCounter
		_, err := io.Copy(&lines, file)
		return int(lines), err
	})
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
