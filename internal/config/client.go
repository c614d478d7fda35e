package config

import (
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
			{"timeout", duration(&c.Timeout), "0s", "Limit on one request, to the end of its body."},
			{"allowed_hosts", list(&c.AllowedHosts), "", "More hosts that may receive this input's credentials and headers."},
			{"proxy", live(&c.Proxy), "", "Proxy URL. Of several, separated by commas, the first that connects is used."},
			{"no_proxy", list(&c.NoProxy), "", "Hosts, domains, networks or URLs that are reached directly."},
		}},
		{"TLS", []key{
			{"tls_cert", multiline(live(&c.TLS.Cert)), "", "Client certificate, as PEM."},
			{"tls_key", multiline(credential(&c.TLS.Key)), "", "Its private key, as PEM."},
			{"ca_cert", multiline(live(&c.TLS.CA)), "", "Certificate authorities to trust, as PEM."},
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
			{"auth_cookie_exp", duration(&c.Cookie.Expiry), "0s", "Log in again after this long."},
		}},
		{"Digest", []key{
			{"auth_digest_username", live(&c.Digest.Username), "", "User name for HTTP digest authentication."},
			{"auth_digest_password", credential(&c.Digest.Password), "", "Its password."},
		}},
	}
}

// check finds the faults that lie between keys.
func (c *Client) check() error {
	return nil
}
