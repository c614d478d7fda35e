//go:build linux

package main

import (
	"errors"
	"os"
	"time"
)

// jsonParser is the section that tail's key parser refers to.
var jsonParser = []keys{{"name": "json", "format": "json"}}

var byPath = loader.with(keys{"path": eventFile})

// fileRows gives tail larger buffers than it has by default, and no database to write.
func fileRows() []row {
	tail := keys{
		"name": "tail", "path": eventFile, "parser": "json", "read_from_head": "on", "buffer_chunk_size": "1M", "buffer_max_size": "1M",
	}
	lines := feedSpec{events: standardFeed.events, layout: auditNDJSON}
	return []row{
		{
			name: "file", work: "An NDJSON file, beside `tail` with its JSON parser", feed: lines,
			contender: fluentBit{input: byPath},
			against:   "tail", goals: []goal{{speed, 2, 0}, {figure: cpuUse}, {figure: peakMemory}},
		},
		{name: "tail", feed: lines, contender: fluentBit{input: tail}},
	}
}

// fileFeatures each read one file.
func fileFeatures() []feature {
	file := func(name string, l *layout, p *packing, given keys) feature {
		return feature{"file/" + name, feedSpec{events: wideEvents, layout: l, packing: p}, byPath.with(given)}
	}
	return []feature{
		file("ndjson", auditNDJSON, nil, nil), file("json", auditJSON, nil, keys{"records": ".items"}),
		file("csv", csvRows, nil, keys{"format": "csv"}), file("text", textLines, nil, keys{"format": "text"}),
		file("multiline", textLines, nil, keys{"multiline": `^\d+\.`}), file("syslog", syslogLines, nil, keys{"format": "syslog"}),
		file("grok", textLines, nil, keys{"grok": `%{IP:ip} - %{USER:user} \[%{DATA:time}\] "%{DATA:request}" %{INT:status:int} %{GREEDYDATA:rest}`}),
		file("gzip", auditNDJSON, gzipFile, nil), file("zstd", auditNDJSON, zstdFile, nil),
	}
}

// eventFile writes a feed of one page to a file, and returns its path.
func eventFile(t *trial) string {
	file, err := os.Create(t.path("events"))
	t.must(err)
	if page, _ := t.feed.page(nil); t.feed.packing != nil {
		err = t.feed.packing.pack(file, page)
	} else {
		err = page.writeTo(file, nil)
	}
	// In a fresh file, the last event of several lines would wait for more.
	t.must(errors.Join(err, file.Sync(), file.Close(), os.Chtimes(file.Name(), time.Time{}, time.Now().Add(-time.Hour))))
	return file.Name()
}
