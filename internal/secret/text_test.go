package secret

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTextReadsSecretsAnew(t *testing.T) {
	dir := t.TempDir()
	s := NewSet(dir)
	get := func() string {
		value, err := s.Text("Bearer {{ secrets.API_TOKEN }} {{.Index}}").Get()
		if err != nil {
			return err.Error()
		}
		return value
	}
	path := filepath.Join(dir, "API_TOKEN")
	write := func(content string) { equal(t, "writing", os.WriteFile(path, []byte(content), 0o600), nil) }

	t.Setenv("API_TOKEN", "")
	equal(t, "missing", get(), "secret API_TOKEN is missing: there is no file "+path+", and the environment variable API_TOKEN is not set")
	t.Setenv("API_TOKEN", "from-env")
	equal(t, "environment", get(), "Bearer from-env {{.Index}}")
	write("\ufefffrom-file\r\n")
	equal(t, "file", get(), "Bearer from-file {{.Index}}")
	write("{{secrets.OTHER}}")
	equal(t, "a value is not expanded", get(), "Bearer {{secrets.OTHER}} {{.Index}}")
	write("\n")
	equal(t, "empty", get(), "secret API_TOKEN: "+path+" is empty")
	equal(t, "masked", s.Mask("from-env from-file"), "*** ***")
}

func TestGetEscapedGivesTheTextSoFar(t *testing.T) {
	t.Setenv("A", "one")
	got, err := NewSet("").Text("a={{secrets.A}}&b={{secrets.A}}.").GetEscaped(func(before, value string) string {
		return fmt.Sprint(value, len(before))
	})
	equal(t, "error", err, nil)
	equal(t, "text", got, "a=one2&b=one9.")
}

func TestTextPrintsNothing(t *testing.T) {
	text := NewSet("").Text("written-in-place")
	equal(t, "printed", fmt.Sprintf("%v %#[1]v %+v %v", text, struct{ T Text }{text}, text.LogValue()), "*** *** {T:***} ***")
	equal(t, "set", text.IsSet(), true)
	equal(t, "the zero Text is set", Text{}.IsSet(), false)
}
