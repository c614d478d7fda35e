package config

import (
	"cmp"
	"errors"
	"fmt"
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
	OAuth2       OAuth2
	Cookie       Cookie
	Digest       Digest
}

// TLS holds certificates, each as PEM text or as a file.
type TLS struct {
	Cert, Key, CA             secret.Text
	CertFile, KeyFile, CAFile string
}

// OAuth2 is the client-credentials grant.
type OAuth2 struct {
	TokenURL, ClientID, ClientSecret, EndpointParams secret.Text
	Scopes                                           string
}

// Cookie is a login request whose cookies sign in the later ones.
type Cookie struct {
	URL, Header, Body secret.Text
	Method            string
	Expiry            time.Duration
}

// Digest is HTTP digest authentication.
type Digest struct {
	Username, Password secret.Text
}

func (c *Client) groups() []group {
	return []group{
		{"Connection", []key{
			{"timeout", duration(&c.Timeout), "0s", "Limit on one attempt, from its login to the end of its body. At `0s`, the [built-in limits](connections.md#time-limits) apply."},
			{"allowed_hosts", list(&c.AllowedHosts), "", "More hosts that may receive this input's credentials and headers: `host`, `host:port` or `*.domain`."},
			{"proxy", live(&c.Proxy), "", "Proxy URL: `http`, `https` or `socks5`. Of several, separated by commas, the first that connects is used. Unset, `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` apply."},
			{"no_proxy", list(&c.NoProxy), "", "Hosts, domains, networks or URLs that are reached directly."},
		}},
		{"TLS", []key{
			{"tls_cert", multiline(live(&c.TLS.Cert)), "", "Client certificate, as PEM."},
			{"tls_key", multiline(credential(&c.TLS.Key)), "", "Its private key, as PEM."},
			{"ca_cert", multiline(live(&c.TLS.CA)), "", "Certificate authorities to trust beside the system's, as PEM."},
			{"tls_cert_file", text(&c.TLS.CertFile), "", "`tls_cert` from a file."},
			{"tls_key_file", text(&c.TLS.KeyFile), "", "`tls_key` from a file."},
			{"ca_cert_file", text(&c.TLS.CAFile), "", "`ca_cert` from a file."},
		}},
		{"OAuth2", []key{
			{"oauth2_token_url", live(&c.OAuth2.TokenURL), "", "Token endpoint. Turns OAuth2 on."},
			{"oauth2_client_id", live(&c.OAuth2.ClientID), "", "Client id."},
			{"oauth2_client_secret", credential(&c.OAuth2.ClientSecret), "", "Client secret."},
			{"oauth2_scopes", text(&c.OAuth2.Scopes), "", "Scopes, separated by spaces."},
			{"oauth2_endpoint_params", live(&c.OAuth2.EndpointParams), "", "More parameters for the token request, as a query string."},
		}},
		{"Cookie login", []key{
			{"auth_cookie_url", live(&c.Cookie.URL), "", "Login URL. The cookies it sets go with every request."},
			{"auth_cookie_method", text(&c.Cookie.Method), "", "Method of the login: GET, or POST when it has a body."},
			{"auth_cookie_header", repeatable(live(&c.Cookie.Header)), "", "Headers of the login, one `Name: value` a line."},
			{"auth_cookie_body", live(&c.Cookie.Body), "", "Body of the login."},
			{"auth_cookie_exp", duration(&c.Cookie.Expiry), "0s", "Log in again after this long. At `0s`, only when a cookie runs out or is refused."},
		}},
		{"Digest", []key{
			{"auth_digest_username", live(&c.Digest.Username), "", "User name for HTTP digest authentication."},
			{"auth_digest_password", credential(&c.Digest.Password), "", "Its password."},
		}},
	}
}

// check finds the faults that lie between keys.
func (c *Client) check() error {
	for _, check := range []func() error{c.TLS.check, c.checkOAuth2, c.Cookie.check, c.Digest.check} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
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
			return &Error{Key: p.key, Err: fmt.Errorf("must be given with %s", d.key)}
		}
	}
	return nil
}

// pairedWith reports half a pair.
func (p presence) pairedWith(other presence) error {
	return cmp.Or(p.neededBy(other), other.neededBy(p))
}

// pemPresence tells in which of its two forms a PEM key was given.
func pemPresence(key string, inline secret.Text, file string) (presence, error) {
	if file == "" {
		return presence{key, inline.IsSet()}, nil
	}
	if inline.IsSet() {
		return presence{}, &Error{Key: key + "_file", Err: fmt.Errorf("cannot be given with %s: keep one", key)}
	}
	return presence{key + "_file", true}, nil
}

func (t TLS) check() error {
	cert, certErr := pemPresence("tls_cert", t.Cert, t.CertFile)
	key, keyErr := pemPresence("tls_key", t.Key, t.KeyFile)
	_, caErr := pemPresence("ca_cert", t.CA, t.CAFile)
	return cmp.Or(certErr, keyErr, caErr, cert.pairedWith(key))
}

func (c *Client) checkOAuth2() error {
	o := c.OAuth2
	var (
		endpoint = presence{"oauth2_token_url", o.TokenURL.IsSet()}
		id       = presence{"oauth2_client_id", o.ClientID.IsSet()}
		password = presence{"oauth2_client_secret", o.ClientSecret.IsSet()}
		params   = presence{"oauth2_endpoint_params", o.EndpointParams.IsSet()}
	)
	if err := cmp.Or(endpoint.neededBy(id, password, params, presence{"oauth2_scopes", o.Scopes != ""}), id.neededBy(password)); err != nil {
		return err
	}
	if endpoint.given && c.Digest.Username.IsSet() {
		return &Error{Key: "auth_digest_username", Err: errors.New("cannot be given with oauth2_token_url: both set the Authorization header")}
	}
	if params.given || c.TLS.Cert.IsSet() || c.TLS.CertFile != "" {
		return nil // a parameter or the certificate may prove who the client is
	}
	return cmp.Or(id.neededBy(endpoint), password.neededBy(id))
}

func (c Cookie) check() error {
	return presence{"auth_cookie_url", c.URL.IsSet()}.neededBy(
		presence{"auth_cookie_method", c.Method != ""},
		presence{"auth_cookie_header", c.Header.IsSet()},
		presence{"auth_cookie_body", c.Body.IsSet()},
		presence{"auth_cookie_exp", c.Expiry != 0},
	)
}

func (d Digest) check() error {
	return presence{"auth_digest_username", d.Username.IsSet()}.pairedWith(presence{"auth_digest_password", d.Password.IsSet()})
}
