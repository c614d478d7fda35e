package config

// hideVariables hides what a ${VAR} has put into the requests that the user wrote.
func (p *Parser) hideVariables() {
	texts := map[string]string{}
	for _, row := range p.rows {
		if row.Value.sent {
			texts[row.Name] = p.Text(row.Name)
		}
	}
	p.Secrets.AddVariables(texts)
}
