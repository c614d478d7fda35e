package config

// Files says which local files a source reads.
type Files struct {
	Paths []string
}

// IsSet reports whether the source reads files, and not a URL.
func (f Files) IsSet() bool { return len(f.Paths) > 0 }

func (s *Source) fileKeys() group {
	return group{"Files", []key{
		{"path", list(&s.Files.Paths), "", "[Local files](files.md) to read in place of `url`."},
	}}
}

// finishFiles is finish for a source that reads files.
func (s *Source) finishFiles(*parser) error { return nil }
