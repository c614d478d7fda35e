package config

import (
	"cmp"
	"time"

	"http_loader/internal/secret"
)

// Client is how an input connects and signs in.
type Client struct {
	Timeout      time.Duration
	AllowedHosts []string
	Proxy        secret.Text
	NoProxy      []string
	TLS          TLS
	Limits       Limits

	Basic  Basic
	Bearer Bearer
	APIKey APIKey
	OAuth2 OAuth2
	Google Google
	AWS    AWS
	HMAC   HMAC
	Cookie Cookie
	Digest Digest
}

// TLS holds certificates, each as PEM text or as a file.
type TLS struct {
	Cert, Key, CA             secret.Text
	CertFile, KeyFile, CAFile string
	CAOnly                    bool // the system's authorities are not trusted
	MinVersion                TLSVersion
}

// A TLSVersion is a value of the key tls_min_version.
type TLSVersion string

// The values of the key tls_min_version.
const (
	TLS12 TLSVersion = "1.2"
	TLS13 TLSVersion = "1.3"
)

// Groups returns its keys.
func (c *Client) Groups() []Group {
	return append([]Group{
		{Title: "Connection", Keys: []Key{
			{Name: "timeout", Value: Duration(&c.Timeout), Default: "0s", Help: "Limit on one attempt, from its login to the end of its body. At `0s`, the [built-in limits](connections.md#time-limits) apply."},
			{Name: "allowed_hosts", Value: List(&c.AllowedHosts), Help: "More hosts that may receive this input's credentials and headers: `host`, `host:port` or `*.domain`."},
			{Name: "proxy", Value: Live(&c.Proxy), Help: "Proxy URL: `http`, `https` or `socks5`. Of several, separated by commas, the first that connects is used. Unset, `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` apply."},
			{Name: "no_proxy", Value: List(&c.NoProxy), Help: "Hosts, domains, networks or URLs that are reached directly."},
		}},
		{Title: "TLS", Keys: []Key{
			{Name: "tls_cert", Value: Multiline(Live(&c.TLS.Cert)), Help: "Client certificate, as PEM."},
			{Name: "tls_key", Value: Multiline(Credential(&c.TLS.Key)), Help: "Its private key, as PEM."},
			{Name: "ca_cert", Value: Multiline(Live(&c.TLS.CA)), Help: "Certificate authorities to trust beside the system's, as PEM."},
			{Name: "tls_cert_file", Value: Text(&c.TLS.CertFile), Help: "`tls_cert` from a file."},
			{Name: "tls_key_file", Value: Text(&c.TLS.KeyFile), Help: "`tls_key` from a file."},
			{Name: "ca_cert_file", Value: Text(&c.TLS.CAFile), Help: "`ca_cert` from a file."},
			{Name: "ca_only", Value: Flag(&c.TLS.CAOnly), Default: "off", Help: "Trust only `ca_cert`, and not the system's authorities."},
			{Name: "tls_min_version", Value: Choice(&c.TLS.MinVersion, TLS12, TLS13), Default: string(TLS12), Help: "The oldest version of TLS to accept."},
		}},
		c.Limits.keys(),
	}, c.authGroups()...)
}

// Check finds the faults that lie between keys.
func (c *Client) Check() error {
	return cmp.Or(c.TLS.check(), c.checkAuthorization(), c.checkOAuth2(), c.AWS.check(), c.HMAC.check(), c.Cookie.check(), c.Digest.check())
}

// A presence is whether a key was given.
type presence struct {
	key   string
	given bool
}

// neededBy reports a key that is missing though one of its dependants is given.
func (p presence) neededBy(dependants ...presence) error {
	for _, d := range dependants {
		if d.given && !p.given {
			return Between(p.key, "must be given with "+d.key, d.key)
		}
	}
	return nil
}

// pairedWith reports half a pair.
func (p presence) pairedWith(other presence) error {
	return cmp.Or(p.neededBy(other), other.neededBy(p))
}

// excludes reports two keys of which only one can count.
func (p presence) excludes(other presence) error {
	if p.given && other.given {
		return Between(other.key, "cannot be given with "+p.key+": keep one", p.key)
	}
	return nil
}

// inlineOrFile tells in which of its two forms a key was given.
func inlineOrFile(key string, inline secret.Text, file string) (presence, error) {
	text, path := presence{key, inline.IsSet()}, presence{key + "_file", file != ""}
	if path.given {
		return path, text.excludes(path)
	}
	return text, nil
}

func (t TLS) check() error {
	cert, certErr := inlineOrFile("tls_cert", t.Cert, t.CertFile)
	key, keyErr := inlineOrFile("tls_key", t.Key, t.KeyFile)
	ca, caErr := inlineOrFile("ca_cert", t.CA, t.CAFile)
	return cmp.Or(certErr, keyErr, caErr, cert.pairedWith(key), ca.neededBy(presence{"ca_only", t.CAOnly}))
}
