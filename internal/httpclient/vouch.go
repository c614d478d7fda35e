package httpclient

import "net/url"

// Allows reports whether credentials that are meant for home may go to u: it is at the same site, or in allowed_hosts.
func (c *Config) Allows(home, u *url.URL) bool {
	allowed, _ := parseHosts("allowed_hosts", c.AllowedHosts, false) // a faulty list allows none, and New reports it
	downgrade := home.Scheme == "https" && u.Scheme != "https"
	return sameSite(home, u) || allowed.match(u) && !downgrade
}
