package recording

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A reader goes through the index of a recording.
type reader struct {
	path  string
	index *os.File
	lines *bufio.Reader
	// missed counts the exchanges that the recording is known to lack, so far.
	missed int
}

func openReader(path string) (*reader, error) {
	index, err := os.Open(filepath.Join(path, indexName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(path)
	} else if err != nil {
		return nil, err
	}
	return &reader{path: path, index: index, lines: bufio.NewReader(index)}, nil
}

// notFound names the recordings that are there, as one of them may be this source's from before its URL changed.
func notFound(path string) error {
	files, _ := os.ReadDir(filepath.Dir(path)) // without the directory there are none
	var others []string
	for _, file := range files {
		if strings.HasSuffix(file.Name(), suffix) && file.Name() != filepath.Base(path) {
			others = append(others, file.Name())
		}
	}
	if others == nil {
		return fmt.Errorf("there is no recording in %s", path)
	}
	return fmt.Errorf("there is no recording in %s; if one beside it is this input's, rename it: %s", path, strings.Join(others, ", "))
}

// next returns the next entry, or io.EOF.
func (r *reader) next() (entry, error) {
	for {
		line, err := r.lines.ReadBytes('\n')
		if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return entry{}, err
		}
		var e entry
		if json.Unmarshal(line, &e) == nil && len(e.Duplicates)%idSize == 0 {
			r.missed += e.Missed
			return e, nil
		}
		r.missed++
	}
}

// body opens an entry's body. A recording may come from someone else, so it cannot name a file outside itself.
func (r *reader) body(e entry) (*os.File, error) { return os.OpenInRoot(r.path, e.Body) }
