//go:build linux

package main

import (
	"bufio"
	"errors"
	"os"
)

// jsonParser is the section that tail's key parser refers to.
var jsonParser = []keys{{"name": "json", "format": "json"}}

// fileRows gives tail larger buffers than it has by default, and no database to write.
func fileRows() []row {
	tail := keys{
		"name": "tail", "path": eventFile, "parser": "json", "read_from_head": "on", "buffer_chunk_size": "1M", "buffer_max_size": "1M",
	}
	return []row{
		{
			name: "file", work: "An NDJSON file, beside `tail` with its JSON parser", feed: standardFeed,
			contender: fluentBit{input: loader.with(keys{"path": eventFile})},
			against:   "tail", goals: []goal{{speed, 2, 0}, {figure: cpuUse}, {figure: peakMemory}},
		},
		{name: "tail", feed: standardFeed, contender: fluentBit{input: tail}},
	}
}

// eventFile writes the feed's events one to a line, and returns the file's path.
func eventFile(t *trial) string {
	file, err := os.Create(t.path("events.ndjson"))
	t.must(err)
	out, g := bufio.NewWriterSize(file, 64<<10), newGenerator()
	for n := range t.feed.events {
		g.audit(out, n)
		_ = out.WriteByte('\n') // Flush reports it
	}
	t.must(errors.Join(out.Flush(), file.Sync(), file.Close()))
	return file.Name()
}
