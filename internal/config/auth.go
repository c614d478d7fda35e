package config

import (
	"cmp"
	"slices"
	"time"

	"http_loader/internal/secret"
)

// Basic is HTTP Basic authentication.
type Basic struct {
	Username, Password secret.Text
}

// Bearer is a fixed token in the Authorization header.
type Bearer struct {
	Token  secret.Text
	Prefix string // empty for "Bearer"; "none" for no prefix
}

// APIKey is credentials in headers or query parameters of the API's own naming.
type APIKey struct {
	Header, Query secret.Text
}

// OAuth2 is a grant at a token endpoint. Which one follows from the fields that are set.
type OAuth2 struct {
	TokenURL, ClientID, ClientSecret, EndpointParams secret.Text
	Scopes                                           string
	RefreshToken                                     secret.Text
	PrivateKey, KeyID                                secret.Text
	PrivateKeyFile                                   string
	Subject, Audience                                string
	DPoP                                             bool
}

// Google is a service account.
type Google struct {
	Credentials                      secret.Text
	CredentialsFile, Subject, Scopes string
}

// IsSet reports whether a service account was given.
func (g Google) IsSet() bool { return g.Credentials.IsSet() || g.CredentialsFile != "" }

// AWS is Signature Version 4.
type AWS struct {
	Service, Region                            string
	AccessKeyID, SecretAccessKey, SessionToken secret.Text
	Profile, RoleARN, ExternalID               string
}

// HMAC is a signature over a message of the user's design.
type HMAC struct {
	ID, Secret, Message, Header secret.Text
	Algorithm, SecretEncoding   string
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

func (c *Client) authGroups() []Group {
	return []Group{c.fixedKeys(), c.OAuth2.keys(), c.Google.keys(), c.AWS.keys(), c.HMAC.keys(), c.Cookie.keys(), c.Digest.keys()}
}

func (c *Client) fixedKeys() Group {
	return Group{Title: "Tokens and passwords", Keys: []Key{
		{Name: "auth_bearer_token", Value: Credential(&c.Bearer.Token), Help: "Token for the `Authorization` header."},
		{Name: "auth_bearer_prefix", Value: Text(&c.Bearer.Prefix), Help: "The word before it, such as `SSWS`, or `none`. Unset, it is `Bearer`."},
		{Name: "auth_basic_username", Value: Live(&c.Basic.Username), Help: "User name for HTTP Basic authentication, or an API key that stands for one."},
		{Name: "auth_basic_password", Value: Credential(&c.Basic.Password), Help: "Its password, if it has one."},
		{Name: "auth_header", Value: Repeatable(Credential(&c.APIKey.Header)), Help: "Headers that hold API keys, one `Name: value` a line."},
		{Name: "auth_query", Value: Credential(&c.APIKey.Query), Help: "Query parameters that hold API keys, as `name=value&name=value`."},
	}}
}

func (o *OAuth2) keys() Group {
	return Group{Title: "OAuth2", Keys: []Key{
		{Name: "oauth2_token_url", Value: Live(&o.TokenURL), Help: "Token endpoint. Turns OAuth2 on, by default with the client-credentials grant."},
		{Name: "oauth2_client_id", Value: Live(&o.ClientID), Help: "Client id."},
		{Name: "oauth2_client_secret", Value: Credential(&o.ClientSecret), Help: "Client secret."},
		{Name: "oauth2_scopes", Value: Repeatable(Text(&o.Scopes)), Help: "Scopes, separated by spaces. The key may be repeated."},
		{Name: "oauth2_endpoint_params", Value: Live(&o.EndpointParams), Help: "More parameters for the token request, as a query string."},
		{Name: "oauth2_refresh_token", Value: Credential(&o.RefreshToken), Help: "Turns the refresh-token grant on. When the server replaces it, the new one is saved with the state."},
		{Name: "oauth2_private_key", Value: Multiline(Credential(&o.PrivateKey)), Help: "RSA, EC or Ed25519 key, as PEM or JWK, that signs a JWT in place of a client secret (`private_key_jwt`)."},
		{Name: "oauth2_private_key_file", Value: Text(&o.PrivateKeyFile), Help: "`oauth2_private_key` from a file."},
		{Name: "oauth2_key_id", Value: Live(&o.KeyID), Help: "The JWT's `kid`. Unset, a JWK's own is used."},
		{Name: "oauth2_jwt_audience", Value: Text(&o.Audience), Help: "The JWT's `aud`. Unset, it is `oauth2_token_url`."},
		{Name: "oauth2_jwt_subject", Value: Text(&o.Subject), Help: "The user to act as. Turns the JWT-bearer grant on."},
		{Name: "oauth2_dpop", Value: Flag(&o.DPoP), Default: "off", Help: "Bind tokens to a key, and prove it with each request (DPoP, RFC 9449)."},
	}}
}

func (g *Google) keys() Group {
	return Group{Title: "Google", Keys: []Key{
		{Name: "google_credentials", Value: Credential(&g.Credentials), Help: "A service account's JSON key."},
		{Name: "google_credentials_file", Value: Text(&g.CredentialsFile), Help: "`google_credentials` from a file."},
		{Name: "google_scopes", Value: Text(&g.Scopes), Help: "Scopes, separated by spaces."},
		{Name: "google_subject", Value: Text(&g.Subject), Help: "The user to act as, by domain-wide delegation."},
	}}
}

func (a *AWS) keys() Group {
	return Group{Title: "AWS", Keys: []Key{
		{Name: "aws_service", Value: Text(&a.Service), Help: "Signing name, such as `cloudtrail` or `s3`. Turns Signature Version 4 on."},
		{Name: "aws_region", Value: Text(&a.Region), Help: "Region to sign for."},
		{Name: "aws_access_key_id", Value: Live(&a.AccessKeyID), Help: "Access key id. Unset, the AWS SDK's credential chain is used."},
		{Name: "aws_secret_access_key", Value: Credential(&a.SecretAccessKey), Help: "Its secret key."},
		{Name: "aws_session_token", Value: Credential(&a.SessionToken), Help: "Its session token, if it is temporary."},
		{Name: "aws_profile", Value: Text(&a.Profile), Help: "Profile in the shared AWS config files."},
		{Name: "aws_role_arn", Value: Text(&a.RoleARN), Help: "Role to assume with those credentials."},
		{Name: "aws_external_id", Value: Text(&a.ExternalID), Help: "External id that the role asks for."},
	}}
}

func (h *HMAC) keys() Group {
	return Group{Title: "HMAC", Keys: []Key{
		{Name: "hmac_secret", Value: Credential(&h.Secret), Help: "Key to sign with. Turns HMAC signing on."},
		{Name: "hmac_secret_encoding", Value: Choice(&h.SecretEncoding, "text", "base64", "hex"), Default: "text", Help: "How that key is written."},
		{Name: "hmac_id", Value: Live(&h.ID), Help: "The key's public name, which the two templates see as `.ID`."},
		{Name: "hmac_algorithm", Value: Choice(&h.Algorithm, "sha1", "sha256", "sha512"), Default: "sha256", Help: "Hash function."},
		{Name: "hmac_message", Value: Multiline(Live(&h.Message)), Help: "Template of the text to sign, over [the request as it is sent](auth.md#hmac)."},
		{Name: "hmac_header", Value: Repeatable(Live(&h.Header)), Help: "Template of the headers that carry the signature, `.Hex` or `.Base64`: one `Name: value` a line."},
	}}
}

func (c *Cookie) keys() Group {
	return Group{Title: "Cookie login", Keys: []Key{
		{Name: "auth_cookie_url", Value: Live(&c.URL), Help: "Login URL. The cookies it sets go with every request."},
		{Name: "auth_cookie_method", Value: Text(&c.Method), Help: "Method of the login: GET, or POST when it has a body."},
		{Name: "auth_cookie_header", Value: Repeatable(Live(&c.Header)), Help: "Headers of the login, one `Name: value` a line."},
		{Name: "auth_cookie_body", Value: Live(&c.Body), Help: "Body of the login."},
		{Name: "auth_cookie_exp", Value: Duration(&c.Expiry), Default: "0s", Help: "Log in again after this long. At `0s`, only when a cookie runs out or is refused."},
	}}
}

func (d *Digest) keys() Group {
	return Group{Title: "Digest", Keys: []Key{
		{Name: "auth_digest_username", Value: Live(&d.Username), Help: "User name for HTTP digest authentication."},
		{Name: "auth_digest_password", Value: Credential(&d.Password), Help: "Its password."},
	}}
}

// checkAuthorization allows one way to fill the Authorization header. A prefix and Google's scopes may
// stand beside another way, as a preset gives them whichever the user picks.
func (c *Client) checkAuthorization() error {
	google, err := inlineOrFile("google_credentials", c.Google.Credentials, c.Google.CredentialsFile)
	if err != nil {
		return err
	}
	bearer := presence{"auth_bearer_token", c.Bearer.Token.IsSet()}
	basic := presence{"auth_basic_username", c.Basic.Username.IsSet()}
	scopes := presence{"google_scopes", c.Google.Scopes != ""}
	ways := slices.DeleteFunc([]presence{
		{"oauth2_token_url", c.OAuth2.TokenURL.IsSet()}, google, {"aws_service", c.AWS.Service != ""},
		bearer, basic, {"auth_digest_username", c.Digest.Username.IsSet()},
	}, func(p presence) bool { return !p.given })
	switch len(ways) {
	case 0:
		err = cmp.Or(bearer.neededBy(presence{"auth_bearer_prefix", c.Bearer.Prefix != ""}), google.neededBy(scopes))
	case 1:
	default:
		err = Between(ways[1].key, "cannot be given with "+ways[0].key+": both set the Authorization header", ways[0].key)
	}
	return cmp.Or(err,
		basic.neededBy(presence{"auth_basic_password", c.Basic.Password.IsSet()}),
		google.neededBy(presence{"google_subject", c.Google.Subject != ""}),
		scopes.neededBy(google),
	)
}

func (c *Client) checkOAuth2() error {
	o := c.OAuth2
	key, err := inlineOrFile("oauth2_private_key", o.PrivateKey, o.PrivateKeyFile)
	var (
		endpoint = presence{"oauth2_token_url", o.TokenURL.IsSet()}
		id       = presence{"oauth2_client_id", o.ClientID.IsSet()}
		password = presence{"oauth2_client_secret", o.ClientSecret.IsSet()}
		params   = presence{"oauth2_endpoint_params", o.EndpointParams.IsSet()}
		refresh  = presence{"oauth2_refresh_token", o.RefreshToken.IsSet()}
		subject  = presence{"oauth2_jwt_subject", o.Subject != ""}
	)
	err = cmp.Or(err,
		endpoint.neededBy(id, password, params, refresh, key, presence{"oauth2_scopes", o.Scopes != ""}, presence{"oauth2_dpop", o.DPoP}),
		id.neededBy(password, key),
		key.neededBy(subject, presence{"oauth2_key_id", o.KeyID.IsSet()}, presence{"oauth2_jwt_audience", o.Audience != ""}),
		subject.excludes(refresh),
	)
	switch {
	case err != nil, subject.given:
		return err
	case key.given, refresh.given:
		return key.excludes(password)
	case params.given, c.TLS.Cert.IsSet(), c.TLS.CertFile != "":
		return nil // a parameter or the certificate may prove who the client is
	}
	return cmp.Or(id.neededBy(endpoint), password.neededBy(id))
}

func (a *AWS) check() error {
	var (
		service = presence{"aws_service", a.Service != ""}
		id      = presence{"aws_access_key_id", a.AccessKeyID.IsSet()}
		profile = presence{"aws_profile", a.Profile != ""}
		role    = presence{"aws_role_arn", a.RoleARN != ""}
	)
	return cmp.Or(
		service.neededBy(id, profile, role),
		service.pairedWith(presence{"aws_region", a.Region != ""}),
		id.pairedWith(presence{"aws_secret_access_key", a.SecretAccessKey.IsSet()}),
		id.neededBy(presence{"aws_session_token", a.SessionToken.IsSet()}),
		id.excludes(profile),
		role.neededBy(presence{"aws_external_id", a.ExternalID != ""}),
	)
}

func (h *HMAC) check() error {
	key := presence{"hmac_secret", h.Secret.IsSet()}
	return cmp.Or(
		key.neededBy(presence{"hmac_id", h.ID.IsSet()}),
		key.pairedWith(presence{"hmac_message", h.Message.IsSet()}),
		key.pairedWith(presence{"hmac_header", h.Header.IsSet()}),
	)
}

func (c *Cookie) check() error {
	return presence{"auth_cookie_url", c.URL.IsSet()}.neededBy(
		presence{"auth_cookie_method", c.Method != ""},
		presence{"auth_cookie_header", c.Header.IsSet()},
		presence{"auth_cookie_body", c.Body.IsSet()},
		presence{"auth_cookie_exp", c.Expiry != 0},
	)
}

func (d *Digest) check() error {
	return presence{"auth_digest_username", d.Username.IsSet()}.pairedWith(presence{"auth_digest_password", d.Password.IsSet()})
}
