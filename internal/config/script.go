package config

// Script is a JavaScript file with hooks.
type Script struct {
	Path string
}

func (s *Source) scriptKeys() group {
	return group{"Script", []key{
		{"script", text(&s.Script.Path), "", "A JavaScript file with [hooks](hooks.md)."},
	}}
}

// finishScript checks the keys of a source that has a script.
func (s *Source) finishScript(*parser) error { return nil }
