package flbconf

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// FuzzRead holds that any text gives either placed properties or an error with a file and a line.
func FuzzRead(f *testing.F) {
	for _, tt := range goodFiles {
		f.Add(tt.text[:min(len(tt.text), 500)])
	}
	for _, tt := range badFiles {
		f.Add(tt.text)
	}
	otherFiles := regexp.MustCompile(`(?i)include|file:`)
	placed := regexp.MustCompile(`/c\.(conf|yaml):[1-9][0-9]*: `)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if otherFiles.MatchString(text) {
			t.Skip("this could read files that are not the test's")
		}
		for _, name := range []string{"c.conf", "c.yaml"} {
			path := filepath.Join(dir, name)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			config, err := Read(path)
			if err != nil {
				if !placed.MatchString(err.Error()) {
					t.Errorf("no position in %q", err)
				}
				continue
			}
			for _, input := range config.Inputs {
				for _, p := range input.Properties {
					if p.File != path || p.Line < input.Line || p.Key != strings.ToLower(p.Key) {
						t.Errorf("bad property %+v in the input at line %d", p, input.Line)
					}
				}
			}
		}
	})
}
