package httpclient

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/auth/jwt"
)

// showCredentials answers with the places where fixed credentials go.
func showCredentials(w http.ResponseWriter, r *http.Request) {
	say(w, r.Header.Get("Authorization")+"|"+r.Header.Get("X-Key")+"|"+r.URL.RawQuery)
}

func TestFixedCredentialsFollowTheirSecret(t *testing.T) {
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, tc := range []struct {
		keys []string
		want string
	}{
		{[]string{"auth_bearer_token", "{{secrets.s}}"}, "Bearer n&w 1||key=old&b=%2c"},
		{[]string{"auth_bearer_token", "{{secrets.s}}", "auth_bearer_prefix", "SSWS"}, "SSWS n&w 1||key=old&b=%2c"},
		{[]string{"auth_bearer_token", "{{secrets.s}}", "auth_bearer_prefix", "none"}, "n&w 1||key=old&b=%2c"},
		{[]string{"auth_basic_username", "a@b/token", "auth_basic_password", "{{secrets.s}}"}, basic("a@b/token:n&w 1") + "||key=old&b=%2c"},
		{[]string{"auth_basic_username", "{{secrets.s}}"}, basic("n&w 1:") + "||key=old&b=%2c"},
		{[]string{"auth_header", "X-Key: {{secrets.s}}/id", "auth_header", "Authorization: two"}, "two|n&w 1/id|key=old&b=%2c"},
		{[]string{"auth_query", "key={{secrets.s}}"}, "||b=%2c&key=n%26w+1"},
	} {
		inMemory(t, showCredentials, func(t *testing.T, f *fixture) {
			f.setSecret("s", "old")
			f.configure(tc.keys...).start()
			f.setSecret("s", "n&w 1")
			for range 3 {
				f.get("/?key=old&b=%2c", tc.want)
			}
			f.get("http://other.test/", "||")
			for _, line := range []string{"secrets.s was read from", "secrets.s has changed", "credentials are in use for http://api.test:80"} {
				equal(t, "audit lines with "+line, strings.Count(f.logged.String(), "audit: "+line), 1)
			}
		})
	}
}

func TestBasicMatchesRFC7617(t *testing.T) {
	inMemory(t, showCredentials, func(_ *testing.T, f *fixture) {
		f.configure("auth_basic_username", "Aladdin", "auth_basic_password", "open sesame").start()
		f.get("/", "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==||")
	})
}

func TestLoginsAreAuditedWithoutAFlood(t *testing.T) {
	withProvider(t, func(t *testing.T, f *fixture, p *provider) {
		p.extra = `,"expires_in":1`
		for start := time.Now(); time.Since(start) < 15*time.Minute; time.Sleep(time.Second) {
			_, _, err := f.fetch(t.Context(), f.request("/", ""))
			must(t, err)
		}
		const line = "audit: an OAuth2 token was obtained from http://id.test/token, by client_credentials"
		equal(t, "lines", strings.Count(f.logged.String(), line), 2)
		equal(t, "counted repeats", strings.Contains(f.logged.String(), line+" (and 299 times"), true)
	})
}

func TestAWrongKeyFailsAtStart(t *testing.T) {
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	agreement, _ := ecdh.X25519().GenerateKey(rand.Reader)
	agreementDER, _ := x509.MarshalPKCS8PrivateKey(agreement)
	var (
		oauth2 = []string{"oauth2_token_url", "https://id.test", "oauth2_client_id", "app"}
		google = []string{"google_scopes", "logs"}
		hmac   = []string{"hmac_secret", "key", "hmac_header", "X-Sig: {{.Hex}}"}
		signed = []string{"hmac_secret", "key", "hmac_message", "{{.Path}}"}
	)
	for _, tc := range []struct {
		beside           []string
		key, value, want string
	}{
		{oauth2, "oauth2_private_key", canary, "neither PEM nor a JWK"},
		{oauth2, "oauth2_private_key", block("PUBLIC KEY", []byte(canary)), "type PUBLIC KEY"},
		{oauth2, "oauth2_private_key", block("PRIVATE KEY", []byte(canary)), "damaged"},
		{oauth2, "oauth2_private_key", block("ENCRYPTED PRIVATE KEY", []byte(canary)), "encrypted"},
		{oauth2, "oauth2_private_key", block("PRIVATE KEY", agreementDER), "not a private key of type RSA"},
		{oauth2, "oauth2_private_key", `{"kty":"oct","k":"c2VjcmV0"}`, "not a private key of type RSA"},
		{oauth2, "oauth2_private_key", `{"d":"` + canary, "not a valid JWK"},
		{oauth2, "oauth2_private_key_file", filepath.Join(t.TempDir(), "key.pem"), "no such file"},
		{oauth2, "oauth2_private_key_file", jwt.NewPEM() + canary, "takes a path"},
		{google, "google_credentials", canary, "not the JSON key"},
		{google, "google_credentials", `{"type":"authorized_user"}`, `"authorized_user", not service_account`},
		{google, "google_credentials", `{"type":"service_account","client_email":"a@b","private_key":"` + canary + `"}`, "its private_key: neither"},
		{google, "google_credentials_file", `{"private_key":"` + canary + `"}`, "takes a path"},
		{hmac, "hmac_message", "{{.Path", "unclosed action"},
		{hmac, "hmac_message", "{{.Pth}}", "can't evaluate field Pth"},
		{signed, "hmac_header", "{{.Hex}}", "line 1 is not of the form"},
		{[]string{"hmac_secret_encoding", "hex", "hmac_message", "m", "hmac_header", "A: b"}, "hmac_secret", canary, "not hex"},
		{[]string{"aws_service", "s3", "aws_region", "eu-west-1"}, "aws_profile", "absent", "absent"},
		{nil, "auth_bearer_token", canary + "\nmore", "line break"},
		{nil, "auth_basic_username", "user:" + canary, "colon"},
		{nil, "auth_header", canary, "line 1 is not of the form"},
		{nil, "auth_query", canary, "not of the form name=value"},
		{nil, "rate_limit", "fast", "not a rate"},
		{nil, "rate_limit", "5/0s", "no usable period"},
		{nil, "rate_limit", "1/2d", "less than one request a day"},
		{nil, "rate_limit_headroom", "100%", "below 100%"},
	} {
		f := newFixture(t, "https://api.test")
		err := f.parse(append([]string{tc.key, tc.value}, tc.beside...)...)
		if err == nil {
			_, err = New(f.Options)
		}
		fault, ok := errors.AsType[*config.Error](err)
		if !ok || fault.Key != tc.key || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), canary) {
			t.Errorf("%s: got %v, want an error of that key with %q", tc.key, err, tc.want)
		}
	}
}
