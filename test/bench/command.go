//go:build linux

package main

import (
	"bytes"
	"io"
	"os"
)

// command is http-loader run, writing to a file.
type command struct{ input keys }

func (c command) run(t *trial) sample {
	input, output := t.resolve(c.input), t.path("records.ndjson")
	args := []string{"run", "-c", t.configPath(), "--output", output}
	if input["stop"] != nil {
		input["exit_on_stop"] = "on"
	} else {
		args = append(args, "--once")
	}
	t.start(keys{"pipeline": keys{"inputs": []keys{input}}}, t.command, args...)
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
