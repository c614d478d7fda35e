package config

import (
	"cmp"
	"reflect"
)

// IsSet reports whether a key has been read to something other than empty, off or 0.
func (p *Parser) IsSet(name string) bool {
	row, _ := find(p.rows, name)
	return row.Value.field != nil && !reflect.ValueOf(row.Value.field).Elem().IsZero()
}

// NeededBy fails if a key is not set though one of its dependants is.
func (p *Parser) NeededBy(name string, dependants ...string) error {
	for _, dependant := range dependants {
		if p.IsSet(dependant) && !p.IsSet(name) {
			return Between(name, "must be given with "+dependant, dependant)
		}
	}
	return nil
}

// Paired fails if only one of two keys is set.
func (p *Parser) Paired(a, b string) error { return cmp.Or(p.NeededBy(a, b), p.NeededBy(b, a)) }

// Exclusive fails if both keys are set.
func (p *Parser) Exclusive(a, b string) error {
	if p.IsSet(a) && p.IsSet(b) {
		return Between(b, "cannot be given with "+a+": keep one", a)
	}
	return nil
}

// InlineOrFile returns name_file if that key is set, else name. It fails if both are.
func (p *Parser) InlineOrFile(name string) (string, error) {
	if file := name + "_file"; p.IsSet(file) {
		return file, p.Exclusive(name, file)
	}
	return name, nil
}
