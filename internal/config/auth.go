package config

import (
	"cmp"
	"fmt"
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

func (c *Client) authGroups() []group {
	return []group{c.fixedKeys(), c.OAuth2.keys(), c.Google.keys(), c.AWS.keys(), c.HMAC.keys(), c.Cookie.keys(), c.Digest.keys()}
}

func (c *Client) fixedKeys() group {
	return group{"Tokens and passwords", []key{
		{"auth_bearer_token", credential(&c.Bearer.Token), "", "Token for the `Authorization` header."},
		{"auth_bearer_prefix", text(&c.Bearer.Prefix), "", "The word before it, such as `SSWS`, or `none`. Unset, it is `Bearer`."},
		{"auth_basic_username", live(&c.Basic.Username), "", "User name for HTTP Basic authentication, or an API key that stands for one."},
		{"auth_basic_password", credential(&c.Basic.Password), "", "Its password, if it has one."},
		{"auth_header", repeatable(credential(&c.APIKey.Header)), "", "Headers that hold API keys, one `Name: value` a line."},
		{"auth_query", credential(&c.APIKey.Query), "", "Query parameters that hold API keys, as `name=value&name=value`."},
	}}
}

func (o *OAuth2) keys() group {
	return group{"OAuth2", []key{
		{"oauth2_token_url", live(&o.TokenURL), "", "Token endpoint. Turns OAuth2 on, by default with the client-credentials grant."},
		{"oauth2_client_id", live(&o.ClientID), "", "Client id."},
		{"oauth2_client_secret", credential(&o.ClientSecret), "", "Client secret."},
		{"oauth2_scopes", repeatable(text(&o.Scopes)), "", "Scopes, separated by spaces. The key may be repeated."},
		{"oauth2_endpoint_params", live(&o.EndpointParams), "", "More parameters for the token request, as a query string."},
		{"oauth2_refresh_token", credential(&o.RefreshToken), "", "Turns the refresh-token grant on. When the server replaces it, the new one is saved with the state."},
		{"oauth2_private_key", multiline(credential(&o.PrivateKey)), "", "RSA, EC or Ed25519 key, as PEM or JWK, that signs a JWT in place of a client secret (`private_key_jwt`)."},
		{"oauth2_private_key_file", text(&o.PrivateKeyFile), "", "`oauth2_private_key` from a file."},
		{"oauth2_key_id", live(&o.KeyID), "", "The JWT's `kid`. Unset, a JWK's own is used."},
		{"oauth2_jwt_audience", text(&o.Audience), "", "The JWT's `aud`. Unset, it is `oauth2_token_url`."},
		{"oauth2_jwt_subject", text(&o.Subject), "", "The user to act as. Turns the JWT-bearer grant on."},
		{"oauth2_dpop", flag(&o.DPoP), "off", "Bind tokens to a key, and prove it with each request (DPoP, RFC 9449)."},
	}}
}

func (g *Google) keys() group {
	return group{"Google", []key{
		{"google_credentials", credential(&g.Credentials), "", "A service account's JSON key."},
		{"google_credentials_file", text(&g.CredentialsFile), "", "`google_credentials` from a file."},
		{"google_scopes", text(&g.Scopes), "", "Scopes, separated by spaces."},
		{"google_subject", text(&g.Subject), "", "The user to act as, by domain-wide delegation."},
	}}
}

func (a *AWS) keys() group {
	return group{"AWS", []key{
		{"aws_service", text(&a.Service), "", "Signing name, such as `cloudtrail` or `s3`. Turns Signature Version 4 on."},
		{"aws_region", text(&a.Region), "", "Region to sign for."},
		{"aws_access_key_id", live(&a.AccessKeyID), "", "Access key id. Unset, the AWS SDK's credential chain is used."},
		{"aws_secret_access_key", credential(&a.SecretAccessKey), "", "Its secret key."},
		{"aws_session_token", credential(&a.SessionToken), "", "Its session token, if it is temporary."},
		{"aws_profile", text(&a.Profile), "", "Profile in the shared AWS config files."},
		{"aws_role_arn", text(&a.RoleARN), "", "Role to assume with those credentials."},
		{"aws_external_id", text(&a.ExternalID), "", "External id that the role asks for."},
	}}
}

func (h *HMAC) keys() group {
	return group{"HMAC", []key{
		{"hmac_secret", credential(&h.Secret), "", "Key to sign with. Turns HMAC signing on."},
		{"hmac_secret_encoding", choice(&h.SecretEncoding, "text", "base64", "hex"), "text", "How that key is written."},
		{"hmac_id", live(&h.ID), "", "The key's public name, which the two templates see as `.ID`."},
		{"hmac_algorithm", choice(&h.Algorithm, "sha1", "sha256", "sha512"), "sha256", "Hash function."},
		{"hmac_message", multiline(live(&h.Message)), "", "Template of the text to sign, over [the request as it is sent](auth.md#hmac)."},
		{"hmac_header", repeatable(live(&h.Header)), "", "Template of the headers that carry the signature, `.Hex` or `.Base64`: one `Name: value` a line."},
	}}
}

func (c *Cookie) keys() group {
	return group{"Cookie login", []key{
		{"auth_cookie_url", live(&c.URL), "", "Login URL. The cookies it sets go with every request."},
		{"auth_cookie_method", text(&c.Method), "", "Method of the login: GET, or POST when it has a body."},
		{"auth_cookie_header", repeatable(live(&c.Header)), "", "Headers of the login, one `Name: value` a line."},
		{"auth_cookie_body", live(&c.Body), "", "Body of the login."},
		{"auth_cookie_exp", duration(&c.Expiry), "0s", "Log in again after this long. At `0s`, only when a cookie runs out or is refused."},
	}}
}

func (d *Digest) keys() group {
	return group{"Digest", []key{
		{"auth_digest_username", live(&d.Username), "", "User name for HTTP digest authentication."},
		{"auth_digest_password", credential(&d.Password), "", "Its password."},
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
		err = &Error{Key: ways[1].key, Err: fmt.Errorf("cannot be given with %s: both set the Authorization header", ways[0].key)}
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
