package config

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"http_loader/internal/secret"
)

// PluginName is what a config gives as the input's name.
const PluginName = "http_loader"

// A Property is one key of an input, as Fluent Bit hands it over.
type Property struct {
	Key, Value string
}

// An Input is one input of a Fluent Bit config.
type Input struct {
	Name       string // its alias, else http_loader.N
	Alias      string
	Properties []Property
}

// A setting is the text that was given for a key.
type setting struct {
	lines    []string // one for each time the key stands
	verbatim bool     // it comes from a YAML file that we read ourselves
}

type keys map[string]setting

func (k keys) has(name string) bool { return len(k[name].lines) > 0 }

type parser struct {
	given   keys
	secrets *secret.Set
	log     *slog.Logger
}

// Parse checks an input's keys. A fault in a key is an *Error, with no secret in it. Templates write
// to log.
func Parse(in Input, log *slog.Logger) (*Source, error) {
	s := &Source{Name: in.Name}
	rows := s.rows()
	p := &parser{secrets: secret.NewSet("")}
	var err error
	if p.given, err = collect(in.Properties, rows, false); err != nil {
		return nil, err
	}
	// These two decide how the others are read.
	if err := p.set(rows, "config_file"); err != nil {
		return nil, err
	}
	if err := p.include(s.configFile, rows); err != nil {
		return nil, err
	}
	if err := p.set(rows, "secrets_dir"); err != nil {
		return nil, err
	}
	s.Secrets = secret.NewSet(s.secretsDir)
	p.secrets, p.log = s.Secrets, s.Secrets.Logger(log)
	p.hideVariables(rows)
	s.ID, s.own = identity(in.Alias, p.given), maps.Clone(p.given) // before a preset adds to them
	if h, err := p.inherit(rows, s.own); err != nil {
		return nil, err
	} else if h != nil {
		return h.parse(*s)
	}
	if err := p.readAll(s); err != nil {
		return nil, err
	}
	return s, s.finish(p)
}

func (p *parser) readAll(s *Source) error {
	for _, row := range s.rows() {
		if err := p.read(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) groups() []group { return append([]group{presetKeys()}, s.table()...) }

func (s *Source) rows() []key {
	var rows []key
	for _, g := range s.groups() {
		rows = append(rows, g.keys...)
	}
	return rows
}

// KeyNames lists every key, for a host that can only be asked for one by name.
func KeyNames() []string {
	names := []string{"headers"}
	for _, row := range new(Source).rows() {
		names = append(names, row.name)
	}
	return names
}

func find(rows []key, name string) (key, bool) {
	i := slices.IndexFunc(rows, func(row key) bool { return row.name == name })
	if i < 0 {
		return key{}, false
	}
	return rows[i], true
}

// ErrTwice is the fault of a key that may stand only once.
var ErrTwice = errors.New("it is given twice")

// collect sorts properties by key, and refuses those that we would otherwise pass over in silence.
func collect(properties []Property, rows []key, verbatim bool) (keys, error) {
	given := keys{}
	for _, property := range properties {
		name := strings.ToLower(property.Key)
		if name == "headers" {
			name = "header"
		}
		row, known := find(rows, name)
		switch {
		case !known && isHostKey(name), strings.TrimSpace(property.Value) == "":
		case !known:
			return nil, &Error{name, unknown(name, rows)}
		case given.has(name) && !row.value.many:
			return nil, &Error{name, ErrTwice}
		default:
			given[name] = setting{append(given[name].lines, strings.TrimSpace(property.Value)), verbatim}
		}
	}
	return given, nil
}

func (p *parser) set(rows []key, name string) error {
	row, _ := find(rows, name)
	return p.read(row)
}

// read sets a row's field from what was given, or from its default.
func (p *parser) read(row key) error {
	given := p.given[row.name]
	text := given.text(row.value)
	if text == "" {
		text = row.def
	}
	if text == "" {
		return nil
	}
	err := row.value.set(p, row.name, text)
	if err != nil && row.value.quotesMayCount && len(given.lines) == 1 && row.value.set(p, row.name, given.lines[0]) == nil {
		return nil
	}
	if err != nil {
		return &Error{row.name, errors.New(p.secrets.Mask(err.Error()))}
	}
	return nil
}

func (s setting) text(v value) string {
	if s.verbatim {
		return strings.Join(s.lines, "\n")
	}
	lines := make([]string, len(s.lines))
	for i, line := range s.lines {
		lines[i] = fromClassic(line, v.lines)
	}
	return strings.Join(lines, "\n")
}

// unknown is the error for a key that is not in the table.
func unknown(name string, rows []key) error {
	if strings.HasPrefix(name, "tls.") || name == "tls" {
		return errors.New("it has no effect on this plugin; use ca_cert_file, tls_cert_file and tls_key_file")
	}
	best, bestDistance := "", len(name)/3+1
	for _, row := range rows {
		if d := distance(name, row.name); d <= bestDistance && (best == "" || d < bestDistance) {
			best, bestDistance = row.name, d
		}
	}
	if best == "" {
		return errors.New("there is no such key")
	}
	return Misspelt{best}
}

// Misspelt is the fault of a key that is not in the table, but is like one that is.
type Misspelt struct{ Likely string }

func (m Misspelt) Error() string { return "there is no such key; did you mean " + m.Likely + "?" }

// distance counts the letters that must be added, removed or changed to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
