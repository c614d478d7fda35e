// Package auth tests signing in and rate limits from the outside: through the engine on a fake clock,
// and through the plugin against servers that we did not write.
package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// awsEnv keeps a host's AWS SDK from the metadata addresses.
var awsEnv []string

func TestMain(m *testing.M) {
	awsEnv = servers.IsolateAWS()
	harness.Main(m)
}

// keyPair returns an RSA key and its public half, as PEM.
var keyPair = sync.OnceValues(func() (private, public string) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	privateDER, _ := x509.MarshalPKCS8PrivateKey(key)
	publicDER, _ := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}))
})

func serviceAccount(tokenURL string) string {
	private, _ := keyPair()
	text, _ := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "robot@project.test", "private_key": private, "private_key_id": "key-1", "token_uri": tokenURL,
	})
	return string(text)
}

// These describe the signature that signedBy checks.
const (
	hmacMessage = "{{.Date}} {{.Method}} {{.Path}}?{{.Query}} {{.Body}}"
	hmacHeader  = "X-Signature: {{.Hex}} {{.Date}}"
)

// signedBy reports whether a request has a signature by the key, made within the last slack.
func signedBy(key string, r *http.Request, slack time.Duration) bool {
	signature, date, _ := strings.Cut(r.Header.Get("X-Signature"), " ")
	at, _ := time.Parse(time.RFC1123Z, date)
	mac := hmac.New(sha256.New, []byte(key))
	_, _ = io.WriteString(mac, date+" "+r.Method+" "+r.URL.EscapedPath()+"?"+r.URL.RawQuery+" ")
	_, _ = io.Copy(mac, r.Body)
	return signature == hex.EncodeToString(mac.Sum(nil)) && time.Since(at) <= slack
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
