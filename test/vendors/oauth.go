package vendors

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	jwtBearer      = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	serviceAccount = "collector@acme.iam.gserviceaccount.com"
	dpopNonce      = "nonce-6d02"
)

var clientKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // crypto/rand never fails
	return key
})

// PrivateKey returns the customer's key, as PEM.
func PrivateKey() string {
	der, _ := x509.MarshalPKCS8PrivateKey(clientKey()) // it knows RSA
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// ServiceAccount returns the JSON key for a Google simulator at an origin.
func ServiceAccount(origin string) string {
	text, _ := json.Marshal(object{ // strings always marshal
		"type": "service_account", "client_email": serviceAccount, "private_key": PrivateKey(), "token_uri": origin + "/token",
	})
	return string(text)
}

// A grant is what an access token was issued with.
type grant struct {
	expiry time.Time
	holder string // the thumbprint of the key that it is bound to, if any
}

// An issuer is a token endpoint.
type issuer struct {
	path, scope string
	// grants judges a request's form.
	grants func(c *call, form url.Values) bool
	status int // of a success, if not 200
	// silent leaves out expires_in. bound has the harsh reading demand DPoP.
	silent, bound bool
}

const tokenLife = 30 * time.Minute

func (i issuer) scheme() scheme {
	return scheme{admits: hasToken, routes: map[string]func(*call) any{"POST " + i.path: i.issue}, keys: func(origin string) map[string]string {
		return map[string]string{
			"oauth2_token_url": origin + i.path, "oauth2_client_id": ClientID, "oauth2_client_secret": ClientSecret, "oauth2_scopes": i.scope,
		}
	}}
}

func (i issuer) issue(c *call) any {
	form, _ := url.ParseQuery(string(c.content)) // what does not parse is missing
	deny := func(code string, blameless bool) {
		panic(refusal{status: http.StatusBadRequest, message: code, body: object{"error": code}, blameless: blameless})
	}
	reply, g := object{"access_token": rand.Text(), "token_type": "Bearer", "expires_in": tokenLife.Seconds()}, grant{expiry: c.now.Add(tokenLife)}
	if i.bound && c.harsh() {
		var proof claims
		if proof, g.holder = c.proof(); g.holder == "" {
			deny("invalid_dpop_proof", false)
		} else if c.out.Set("DPoP-Nonce", dpopNonce); proof.Nonce != dpopNonce {
			deny("use_dpop_nonce", true)
		}
		reply["token_type"] = "DPoP"
	}
	// A client cannot know where an endpoint wants its secret until it has tried.
	if _, _, inHeader := c.BasicAuth(); inHeader && c.harsh() {
		deny("invalid_client", true)
	}
	if !i.grants(c, form) {
		deny("invalid_client", false)
	}
	if form.Get("scope") != i.scope {
		deny("invalid_scope", false)
	}
	if i.silent {
		delete(reply, "expires_in")
	}
	c.tokens[reply["access_token"].(string)], c.status = g, cmp.Or(i.status, http.StatusOK)
	return reply
}

func hasToken(c *call) bool {
	kind, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	g, issued := c.tokens[token]
	switch {
	case issued && c.now.After(g.expiry):
		panic(refusal{status: http.StatusUnauthorized, code: "INVALID_SESSION_ID", message: "the token has expired", blameless: true})
	case g.holder == "":
		return issued && kind == "Bearer"
	}
	proof, holder := c.proof()
	sum := sha256.Sum256([]byte(token))
	return kind == "DPoP" && holder == g.holder && proof.Ath == base64.RawURLEncoding.EncodeToString(sum[:])
}

func knowsSecret(c *call, form url.Values) bool {
	id, secret, _ := c.BasicAuth()
	return cmp.Or(id, form.Get("client_id")) == ClientID && cmp.Or(secret, form.Get("client_secret")) == ClientSecret
}

func clientCredentials(c *call, form url.Values) bool {
	return form.Get("grant_type") == "client_credentials" && knowsSecret(c, form)
}

type claims struct {
	Iss, Sub, Aud, Scope string
	Exp                  int64
	Htm, Htu, Nonce, Ath string
}

// verified returns the claims of a JWT, and the key that it carries if that is what signed it. They are
// empty if the signature is bad.
func verified(jwt string, selfSigned bool) (body claims, key *jose.JSONWebKey) {
	signed, err := jose.ParseSignedCompact(jwt, []jose.SignatureAlgorithm{jose.RS256, jose.ES256})
	if err != nil {
		return claims{}, nil
	}
	if key = signed.Signatures[0].Header.JSONWebKey; !selfSigned || key == nil {
		key = &jose.JSONWebKey{Key: &clientKey().PublicKey}
	}
	payload, err := signed.Verify(key)
	if err != nil || json.Unmarshal(payload, &body) != nil {
		return claims{}, nil
	}
	return body, key
}

// asserts reports whether a JWT is the customer's, is in force, and has just the wanted claims.
func (c *call) asserts(jwt string, want claims) bool {
	got, _ := verified(jwt, false)
	want.Exp = got.Exp
	return got == want && got.Exp > c.now.Unix() && got.Exp <= c.now.Add(time.Hour).Unix()
}

// proof returns a DPoP proof for this very request, and its key's thumbprint, which is empty if it is bad.
func (c *call) proof() (claims, string) {
	proof, key := verified(c.Header.Get("DPoP"), true)
	if proof.Htm != c.Method || proof.Htu != c.origin()+c.URL.Path {
		return claims{}, ""
	}
	thumbprint, _ := key.Thumbprint(crypto.SHA256) // it has verified a signature
	return proof, string(thumbprint)
}
