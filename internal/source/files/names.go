package files

import (
	"path"
	"regexp"
	"strings"

	"http_loader/internal/decode/format"
)

// familyOf returns the path that a file had before a suffix was added to it in a rotation.
func familyOf(name string) string { return format.Rotation.ReplaceAllString(name, "") }

// stemOf returns a file's name without its directory and extension.
func stemOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

var (
	// counter matches a word with a digit in it: a number, a part of a date, or a random id.
	counter = regexp.MustCompile(`[[:alnum:]]*\d[[:alnum:]]*`)
	// packing matches what compressing adds to a name.
	packing = regexp.MustCompile(`(?i)\.(gz|gzip|zst|zstd)$`)
	numbers = regexp.MustCompile(`^([._-]\d[\dTtZ._:-]*)?$`)
	date    = regexp.MustCompile(`\d{4}[._-]?\d\d`)
)

// schemeOf returns what the paths that a log is rotated to have in common. The log's own name counts as
// it is, so worker-1.log and worker-2.log differ.
func schemeOf(rotated, log string) string {
	parts := strings.Split(strings.TrimPrefix(packing.ReplaceAllString(rotated, ""), path.Dir(log)), stemOf(log))
	for i, part := range parts {
		parts[i] = counter.ReplaceAllString(part, "\x00")
	}
	return strings.Join(parts, stemOf(log))
}

// numbersIn returns what was put into a log's name, before or after its extension, if that is only numbers.
func numbersIn(rotated, log string) (added string) {
	rest, ok := strings.CutPrefix(packing.ReplaceAllString(path.Base(rotated), ""), stemOf(log))
	if added = strings.Replace(rest, path.Ext(log), "", 1); !ok || !numbers.MatchString(added) || !strings.Contains(rest, path.Ext(log)) {
		return ""
	}
	return added
}

// isDatedAs reports whether a name is a log's own with a rotation's suffix, with a date in it, or with a number
// and compressed. A number alone before the extension may be that of another instance.
func isDatedAs(rotated, log string) bool {
	added := numbersIn(rotated, log)
	return familyOf(path.Base(rotated)) == path.Base(log) && added != "" || date.MatchString(added) || added != "" && packing.MatchString(rotated)
}
