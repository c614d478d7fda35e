// Package recording records the exchanges of a source, and plays them back as the same records.
//
// A recording is a directory with an index, one JSON line for each exchange in the order in which the source
// took them, and a file for each response's body. Secrets are masked before anything reaches the recording,
// and a body in which they cannot be is left out.
package recording

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/storage"
)

const (
	suffix    = ".tape" // of a recording's directory
	indexName = "index.ndjson"
	idSize    = len(storage.ID{})
)

// An entry is one line of the index.
type entry struct {
	At            time.Time   `json:"at"`
	Method        string      `json:"method"`
	URL           string      `json:"url"`
	RequestHeader http.Header `json:"request_header,omitempty"`
	RequestBody   string      `json:"request_body,omitempty"`
	// Fetch says that a script made the request for itself.
	Fetch bool `json:"fetch,omitempty"`

	Status int `json:"status,omitempty"`
	// Endpoint is what answered, after redirects.
	Endpoint string      `json:"endpoint,omitempty"`
	Header   http.Header `json:"header,omitempty"`
	// Body names its file. There is none unless the body came whole.
	Body  string `json:"body,omitempty"`
	Error string `json:"error,omitempty"`

	Failed     bool `json:"failed,omitempty"`
	AskedAgain bool `json:"asked_again,omitempty"`
	Moved      bool `json:"moved,omitempty"`
	Records    int  `json:"records,omitempty"`
	// Duplicates are the ids, end to end, of the events that had been delivered before.
	Duplicates []byte `json:"duplicates,omitempty"`
	// Reading is a checksum of the keys by which the response was read.
	Reading uint32 `json:"reading,omitempty"`
	// Missed counts the exchanges before this one that could not be recorded.
	Missed int `json:"missed,omitempty"`
}

// readingOf returns a checksum of the keys that say what the events of a response are, and whether it is a failure.
func readingOf(c *source.Config) uint32 {
	var sums []uint32
	for _, key := range slices.Concat(source.RecordKeys, []string{
		"preset", "stream", "out", "skip", "retry", "error_path", "error_action", "compression", "charset", "each_records", "each_id_path", "each_format",
	}) {
		sums = append(sums, c.Written(key))
	}
	return crc32.ChecksumIEEE(fmt.Append(nil, sums))
}

// pathOf returns where a source's recording is. Like its state, it is found by the source's id.
func pathOf(c *source.Config, dir string) string {
	return filepath.Join(dir, url.PathEscape(c.ID)+suffix)
}
