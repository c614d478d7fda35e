package flbconf

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

const quoteAdvice = `YAML reads a value that starts with { as a map: quote it, as in '{{.Index}}', or put it under |-`

// decode returns the top node of each document in text.
func decode(text string) ([]*yaml.Node, error) {
	var tops []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return tops, nil
		} else if err != nil {
			return nil, err
		}
		tops = append(tops, document.Content...)
	}
}

var (
	libraryPrefix    = regexp.MustCompile(`^yaml: (line \d+: )?`)
	unquotedTemplate = regexp.MustCompile(`^\s*(-|(-\s+)?[\w.]+:)\s+\{\{`)
)

// syntaxError places an error of decode. The library names the start of the enclosing block or no
// line at all, so the culprit is found as the last line of the shortest text that fails alike.
func syntaxError(file, text string, err error) error {
	lines := strings.SplitAfter(text, "\n")
	last := sort.Search(len(lines)-1, func(i int) bool {
		_, partErr := decode(strings.Join(lines[:i+1], ""))
		return partErr != nil && partErr.Error() == err.Error()
	})
	at := Position{file, last + 1}
	if unquotedTemplate.MatchString(lines[last]) {
		return at.errorf("%s", quoteAdvice)
	}
	return at.errorf("not valid YAML: %s", libraryPrefix.ReplaceAllString(err.Error(), ""))
}
