package jwt

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// part decodes the header, 0, or the claims, 1.
func part(token string, n int) (fields map[string]any) {
	_ = json.Unmarshal(must(base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[n])), &fields)
	return fields
}

func TestEveryFormOfKeySigns(t *testing.T) {
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for _, tc := range []struct {
		text      string
		key       crypto.Signer
		algorithm jose.SignatureAlgorithm
		kid, x5t  any
	}{
		{block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), rsaKey, jose.RS256, nil, nil},
		{block("CERTIFICATE", []byte("abc")) + block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(rsaKey))), rsaKey, jose.RS256, nil, "qZk-NkcGgWq6PiVxeFDCbJzQ2J0"},
		{block("EC PARAMETERS", nil) + block("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ecKey))), ecKey, jose.ES384, nil, nil},
		{block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(edKey))), edKey, jose.EdDSA, nil, nil},
		{string(must(jose.JSONWebKey{Key: rsaKey, KeyID: "k1", Algorithm: "PS256"}.MarshalJSON())), rsaKey, jose.PS256, "k1", nil},
	} {
		token := must(must(ParseKey(tc.text)).Assert(Assertion{Issuer: "app", Audience: "https://id.test"}))
		must(must(jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{tc.algorithm})).Verify(tc.key.Public()))
		if header := part(token, 0); header["kid"] != tc.kid || header["x5t"] != tc.x5t {
			t.Errorf("%s: the header is %v", tc.algorithm, header)
		}
	}
}

// The access token and its hash are those of RFC 9449, section 7.1.
func TestAProofMatchesRFC9449(t *testing.T) {
	key := must(ParseKey(NewPEM()))
	proof := Proof{Method: "GET", URL: "https://resource.example.org/protectedresource", AccessToken: "Kz~8mXK1EalYznwH-LC-1fBAo.4Ljp~zsPE_NeO.gxU"}
	token := must(key.Prove(proof))
	header, claims := part(token, 0), part(token, 1)
	if header["typ"] != "dpop+jwt" || header["jwk"].(map[string]any)["d"] != nil {
		t.Errorf("the header is %v", header)
	}
	if len(claims) != 5 || claims["ath"] != "fUHyO2r2Z3DZ53EsNrWBb0xWXoaNy59IiKCAqksmQEo" || claims["jti"] == part(must(key.Prove(proof)), 1)["jti"] {
		t.Errorf("the claims are %v", claims)
	}
}
