package httpclient

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
)

// sameSite reports whether u is at home's origin, or at the https twin of a plain one.
func sameSite(home, u *url.URL) bool {
	if home.Scheme == u.Scheme && home.Host == u.Host {
		return true
	}
	upgraded := home.Scheme == "http" && httpx.Port(home) == "80" && u.Scheme == "https" && httpx.Port(u) == "443"
	return httpx.Origin(home) == httpx.Origin(u) || upgraded && strings.EqualFold(home.Hostname(), u.Hostname())
}

// A hostPattern is an item of allowed_hosts, backend_hosts or no_proxy.
type hostPattern struct {
	network    netip.Prefix // if valid, in place of name
	name       string
	self       bool   // the name itself matches
	subdomains bool   // the names under it match
	port       string // empty for any
}

type hostPatterns []hostPattern

// parseHosts reads the items of key. With domains set, a plain name stands for its subdomains too.
func parseHosts(key string, items []string, domains bool) (hostPatterns, error) {
	patterns := make(hostPatterns, len(items))
	for i, item := range items {
		p, ok := parseHost(strings.ToLower(item))
		if !ok {
			return nil, &config.Error{Key: key, Err: fmt.Errorf("item %d is not a host, host:port, *.domain, network or URL", i+1)}
		}
		p.subdomains = p.subdomains || domains
		patterns[i] = p
	}
	return patterns, nil
}

func parseHost(item string) (hostPattern, bool) {
	if network, err := netip.ParsePrefix(item); err == nil {
		return hostPattern{network: network}, true
	}
	if addr, err := netip.ParseAddr(item); err == nil {
		return hostPattern{network: netip.PrefixFrom(addr, addr.BitLen())}, true
	}
	if !strings.Contains(item, "://") {
		if strings.Contains(item, "/") {
			return hostPattern{}, false
		}
		item = "//" + item
	}
	u, err := url.Parse(item)
	if err != nil {
		return hostPattern{}, false
	}
	name := strings.TrimPrefix(strings.TrimPrefix(u.Hostname(), "*."), ".")
	self := name == u.Hostname()
	return hostPattern{name: name, self: self, subdomains: !self, port: u.Port()}, name != "" && !strings.Contains(name, "*")
}

func (p hostPattern) match(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	switch {
	case p.port != "" && p.port != httpx.Port(u):
		return false
	case p.network.IsValid():
		addr, err := netip.ParseAddr(host)
		return err == nil && p.network.Contains(addr.Unmap())
	}
	return p.self && host == p.name || p.subdomains && strings.HasSuffix(host, "."+p.name)
}

func (ps hostPatterns) match(u *url.URL) bool {
	return slices.ContainsFunc(ps, func(p hostPattern) bool { return p.match(u) })
}
