package config

// requestTexts are the keys whose text goes into a request's URL, headers or body.
var requestTexts = []string{
	"url", "header", "body", "each_url", "each_body", "setup_url", "setup_body", "auth_header", "auth_query",
	"oauth2_token_url", "oauth2_endpoint_params", "auth_cookie_url", "auth_cookie_header", "auth_cookie_body",
	"hmac_header", "hmac_message", "base_url",
}

// hideVariables hides what a ${VAR} has put into the requests that the user wrote.
func (p *Parser) hideVariables() {
	texts := map[string]string{}
	for _, name := range requestTexts {
		texts[name] = p.Text(name)
	}
	p.Secrets.AddVariables(texts)
}
