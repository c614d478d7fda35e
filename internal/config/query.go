package config

import "http_loader/template"

// Query returns what the key of a query has been read to, or nil.
func (p *Parser) Query(name string) *template.Query {
	row, _ := find(p.rows, name)
	return *row.Value.field.(**template.Query)
}
