package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template/parse"
	"unicode/utf8"
)

const (
	secretName = `secrets\.([A-Za-z0-9_][A-Za-z0-9_.-]*)`

	// SecretPattern matches {{secrets.NAME}}, which Calyptia replaces wherever it stands. Its group is the name.
	SecretPattern = `\{\{\s*` + secretName + `\s*\}\}`
)

var (
	secretPlaceholder = regexp.MustCompile(SecretPattern)

	// actionToken matches what matters inside an action: its end, a secret, and everything that
	// could be mistaken for one of those (comments, quoted text, longer names).
	actionToken = regexp.MustCompile(`(?s)\}\}|` + SecretPattern + `|` + secretName +
		`|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[$.\pL\pN_]+`)
)

// source is a parsed template, with what is needed to point back into its text.
type source struct {
	text    string
	main    *parse.Tree
	trees   map[string]*parse.Tree // main and every define
	secrets map[parse.Pos]string   // the identifiers that stand for a secret
	actions []span
}

type span struct{ start, end int }

// sourceError is an error at a place in a template.
type sourceError struct {
	line, column int
	err          error
}

func (e *sourceError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.line, e.column, e.err)
}

func (e *sourceError) Unwrap() error { return e.err }

func parseSource(key, text string) (*source, error) {
	s := &source{text: text, secrets: map[parse.Pos]string{}}
	// The brackets keep the name apart from that of any define.
	name := "<" + key + ">"
	masked := s.maskSecrets()
	var err error
	if s.trees, err = parseTrees(name, masked); err != nil {
		return nil, s.locateSyntaxError(name, masked, err)
	}
	s.main = s.trees[name]
	return s, nil
}

func parseTrees(name, text string) (map[string]*parse.Tree, error) {
	tree := parse.New(name)
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	_, err := tree.Parse(text, "", "", trees)
	return trees, err
}

// maskSecrets turns each secret into an identifier of the same length, because a name such as
// api-key.2 is not template syntax and positions must not move. It also records the actions.
func (s *source) maskSecrets() string {
	masked := []byte(s.text)
	for at := 0; ; {
		open := strings.Index(s.text[at:], "{{")
		if open < 0 {
			return string(masked)
		}
		start := at + open
		at = s.maskAction(masked, start+len("{{"))
		s.actions = append(s.actions, span{start, at})
	}
}

// maskAction masks the secrets from at to the end of the action, and returns that end.
func (s *source) maskAction(masked []byte, at int) int {
	for {
		rest := s.text[at:]
		match := actionToken.FindStringSubmatchIndex(rest)
		if match == nil {
			return len(s.text)
		}
		start, end := at+match[0], at+match[1]
		if s.text[start:end] == "}}" {
			return end
		}
		// Only one of the two forms of a secret can have matched; the other's group is -1.
		if from, to := max(match[2], match[4]), max(match[3], match[5]); from >= 0 {
			s.secrets[parse.Pos(start)] = rest[from:to]
			copy(masked[start:end], strings.Repeat("_", end-start))
		}
		at = end
	}
}

// locateSyntaxError finds the column that the parser leaves out: the culprit is the first action
// that gives the same error when the text is cut after it.
func (s *source) locateSyntaxError(name, masked string, err error) error {
	_, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: "+name), ": ")
	if message == "unexpected EOF" {
		return s.errorAt(len(s.text), errors.New("an {{end}} is missing"))
	}
	at := len(s.text)
	for _, action := range s.actions {
		if _, partial := parseTrees(name, masked[:action.end]); partial != nil && partial.Error() == err.Error() {
			at = action.start
			break
		}
	}
	message, _, _ = strings.Cut(message, " started at "+name)
	return s.errorAt(at, errors.New(message))
}

func (s *source) errorAt(offset int, err error) error {
	before := s.text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &sourceError{line: strings.Count(before, "\n") + 1, column: utf8.RuneCountInString(line) + 1, err: err}
}

// startOf is the offset where a node begins. The parser places a chain at its second link.
func startOf(node parse.Node) int {
	at := int(node.Position())
	switch n := node.(type) {
	case *parse.FieldNode:
		if len(n.Ident) > 1 {
			return at - len(".") - len(n.Ident[0])
		}
	case *parse.VariableNode:
		if len(n.Ident) > 1 {
			return at - len(n.Ident[0])
		}
	}
	return at
}
