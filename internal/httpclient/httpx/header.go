package httpx

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// FormType is the Content-Type of a form.
const FormType = "application/x-www-form-urlencoded"

// ParseHeader reads one `Name: value` a line. Its errors quote nothing, as any part of a faulty line
// may be a secret.
func ParseHeader(text string) (http.Header, error) {
	header := http.Header{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("line %d is not of the form `Name: value`", i+1)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("line %d has a control character in its value", i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}

// SetDefault sets a header that is not there. One that is there and empty stays so.
func SetDefault(h http.Header, name, value string) {
	if len(h.Values(name)) == 0 {
		h.Set(name, value)
	}
}
