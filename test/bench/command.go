//go:build linux

package main

import (
	"bytes"
	"io"
	"time"
)

// command is http-loader run, writing to a file. It is timed to its exit, as a file's time is too
// coarse for a short run.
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
	file := t.openAtEnd(output)
	exited := time.Now()
	var lines lineCounter
	_, err := io.Copy(&lines, file)
	t.must(err)
	return t.sample(int(lines), exited)
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
