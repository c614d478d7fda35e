package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"http_loader/internal/decode"
	"http_loader/internal/source/files"
)

// filesInterval is the default of pull_interval for files.
const filesInterval = "10s"

// These formats are text with a parser.
const (
	syslogFormat decode.Format = "syslog"
	grokFormat   decode.Format = "grok"
)

// Files says which local files a source reads, and how their lines become events.
type Files struct {
	Paths, Exclude []string
	Lines          decode.Lines
	Parser         files.Parser
}

// IsSet reports whether the source reads files, and not a URL.
func (f Files) IsSet() bool { return len(f.Paths) > 0 }

func (s *Source) fileKeys() group {
	f := &s.Files
	keys := []key{
		{"path", globs(&f.Paths, filepath.Abs), "",
			"[Local files](files.md) to read in place of `url`: globs, in which `**` crosses directories, one a line or between commas."},
		{"exclude", globs(&f.Exclude, inAnyDirectory), "", "Globs of files to leave out. One that is not absolute applies in any directory."},
		{"multiline", parsed("regular expression", &f.Lines.Start, regexp.Compile), "",
			"Matches the first line of an event. The lines up to the next such line belong to it."},
		{"multiline_max_lines", count(&f.Lines.Most, 1, 1_000_000), "500", "The line after this many starts another event."},
		{"grok", parsed("pattern", &f.Parser, files.Grok), "",
			"A preset, or a regular expression with `%{PATTERN:name}` or named groups. It sets `format` to `grok`."},
	}
	for i := range keys {
		keys[i].value = needingPath(keys[i].value, func() bool { return true })
	}
	return group{"Files", keys}
}

// needingPath refuses a value that is given without path, if it is one for files.
func needingPath(v value, forFiles func() bool) value {
	set := v.set
	v.set = func(p *parser, key, text string) error {
		err := set(p, key, text)
		if err == nil && p.given.has(key) && !p.given.has("path") && forFiles() {
			return errors.New("it needs path")
		}
		return err
	}
	return v
}

// oneGlob matches up to a comma or a line break that is not within braces. A name may have spaces.
var oneGlob = regexp.MustCompile(`(?:\\.|\{[^}\n]*\}|[^,\n])+`)

func globs(field *[]string, anchor func(string) (string, error)) value {
	return repeatable(parsed("globs", field, func(text string) (patterns []string, err error) {
		for _, pattern := range oneGlob.FindAllString(text, -1) {
			if pattern = strings.TrimSpace(pattern); pattern == "" {
				continue
			}
			if !doublestar.ValidatePattern(pattern) {
				return nil, fmt.Errorf("%q is not a glob: check its brackets and braces", pattern)
			}
			if pattern, err = anchor(pattern); err != nil {
				return nil, err
			}
			patterns = append(patterns, pattern)
		}
		return patterns, nil
	}))
}

func inAnyDirectory(pattern string) (string, error) {
	if filepath.IsAbs(pattern) {
		return filepath.Clean(pattern), nil
	}
	return filepath.Join("/**", pattern), nil
}

// appliesToFiles reports whether a key means anything without a URL.
func (s *Source) appliesToFiles(name string) bool {
	for _, g := range []group{s.fileKeys(), s.bodyKeys(), s.clusterKeys()} {
		if _, ok := find(g.keys, name); ok {
			return true
		}
	}
	return slices.Contains([]string{
		"records", "time_path", "time_format", "id_path", "envelope", "source_tag", "wait", "pull_interval", "jitter",
		"delivery", "data_dir", "data_exp", "secrets_dir", "config_file", "enabled", "admin_listen", "admin_token",
		"no_proxy", // asks for what holds anyway
	}, name)
}

// finishFiles is finish for a source that reads files.
func (s *Source) finishFiles(p *parser) error {
	format, f := s.Events.Format, &s.Files
	isText := slices.Contains([]decode.Format{decode.AutoFormat, decode.Text, syslogFormat, grokFormat}, format)
	for _, rule := range []rule{
		{slices.DeleteFunc(slices.Sorted(maps.Keys(p.given)), s.appliesToFiles), false, "it cannot be used together with path"},
		{[]string{"grok"}, format == decode.AutoFormat || format == grokFormat, "it needs format: grok"},
		{[]string{"format"}, format != grokFormat || f.Parser != nil, "grok needs the key grok"},
		{[]string{"multiline"}, isText, "it needs format: text, syslog or grok"},
		{[]string{"multiline_max_lines"}, f.Lines.Start != nil, "it needs multiline"},
		{[]string{"time_format"}, s.Events.TimePath != nil, "it needs time_path"},
	} {
		if err := rule.check(p.given); err != nil {
			return err
		}
	}
	s.Out, s.Skip = nil, nil
	err := errors.Join(p.fallBack(s, "records", "."), p.fallBack(s, "pull_interval", filesInterval))
	if format == syslogFormat {
		f.Parser, err = files.Syslog, errors.Join(err, p.fallBack(s, "time_path", ".time"))
	}
	if f.Parser != nil || f.Lines.Start != nil {
		s.Events.Format = decode.Text
	}
	return err
}
