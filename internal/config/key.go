// Package config turns the keys of one input into a checked Source. One table of keys drives the
// parsing and the reference page. The rules between keys are in rules.go and beside each group.
package config

// A key is one row of the table.
type key struct {
	name  string
	value value  // how the text is read, and the field it goes to
	def   string // the text used when the key is not given
	help  string // Markdown, for the reference page
}

// A group is a section of the table and of the reference page.
type group struct {
	title string
	keys  []key
}

// An Error is a fault in the value of one key.
type Error struct {
	Key string
	Err error
}

func (e *Error) Error() string { return "key " + e.Key + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
