//go:build linux

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"

	"http_loader/test/servers"
)

// A proof is how a header has to start, for a feed to answer. That shows that a row signs in as it
// claims to. Checking signatures too would take the contender's cores.
type proof struct{ header, prefix string }

// guard lets anything through if the proof is empty.
func (p proof) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			kind := "Bearer"
			if r.Header.Get("DPoP") != "" {
				kind = "DPoP"
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":"issued-token","token_type":%q,"expires_in":3600}`, kind)
		case r.URL.Path == "/login":
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "issued-cookie"})
		case strings.HasPrefix(r.Header.Get(p.header), p.prefix):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Digest realm="feed", nonce="issued-nonce", qop="auth", algorithm=SHA-256`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

func askingForCertificates(t *trial, ca *servers.Cert) *tls.Config {
	trusted := x509.NewCertPool()
	trusted.AddCert(ca.TLS.Leaf)
	return &tls.Config{
		Certificates: []tls.Certificate{ca.Issue(t, "feed").TLS},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: trusted,
	}
}

// authFeatures have small pages, so that the cost of each request shows.
func authFeatures() []feature {
	const secret = "a-made-up-secret"
	small := feedSpec{events: 20_000, pageSize: 10}
	signed := func(name, header, prefix string, more keys) feature {
		spec := small
		spec.proof = proof{header, prefix}
		return feature{"auth/" + name, spec, byLink.with(more)}
	}
	oauth2 := keys{"oauth2_token_url": onFeed("/token"), "oauth2_client_id": "bench", "oauth2_client_secret": secret}
	return []feature{
		{"auth/none", small, byLink},
		signed("basic", "Authorization", "Basic ", keys{"auth_basic_username": "bench", "auth_basic_password": secret}),
		signed("bearer", "Authorization", "Bearer "+secret, keys{"auth_bearer_token": secret}),
		signed("oauth2", "Authorization", "Bearer issued-token", oauth2),
		signed("dpop", "DPoP", "ey", oauth2.with(keys{"oauth2_dpop": "on"})),
		signed("google", "Authorization", "Bearer issued-token", keys{"google_credentials": serviceAccount, "google_scopes": "logs"}),
		signed("sigv4", "Authorization", "AWS4-HMAC-SHA256 ", keys{
			"aws_service": "cloudtrail", "aws_region": "eu-west-1", "aws_access_key_id": "AKIABENCH", "aws_secret_access_key": secret,
		}),
		signed("hmac", "X-Signature", "v1=", keys{
			"hmac_secret": secret, "hmac_message": "{{.Date}} {{.Method}} {{.Path}} {{.SortedQuery}}",
			"hmac_header": "Date: {{.Date}}\nX-Signature: v1={{.Hex}}",
		}),
		signed("cookie", "Cookie", "session=issued-cookie", keys{"auth_cookie_url": onFeed("/login")}),
		signed("digest", "Authorization", "Digest ", keys{"auth_digest_username": "bench", "auth_digest_password": secret}),
		mutualTLS(small),
	}
}

func mutualTLS(spec feedSpec) feature {
	spec.mutualTLS = true
	return feature{"auth/mutual-tls", spec, byLink.with(keys{
		"ca_cert":  func(t *trial) string { return t.feed.ca.PEM },
		"tls_cert": func(t *trial) string { return t.feed.client.PEM },
		"tls_key":  func(t *trial) string { return t.feed.client.KeyPEM },
	})}
}

// serviceAccount is a Google key whose tokens come from the feed.
func serviceAccount(t *trial) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	t.must(err)
	text, err := json.Marshal(keys{
		"type": "service_account", "client_email": "bench@example.com", "token_uri": t.feed.url + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	t.must(err)
	return string(text)
}
