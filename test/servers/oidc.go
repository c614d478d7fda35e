package servers

import (
	_ "embed" // for the script
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed oidc.mjs
var oidcScript string

// OIDCSecret is the secret of a Provider's clients.
const OIDCSecret = "s3cret+with/odd=chars&more"

// A Provider is an OAuth2 server. The comment in oidc.mjs lists its clients and paths.
type Provider struct{ API }

// OIDCProvider starts oidc-provider 8. The PEM public key checks the JWTs that clients sign.
func OIDCProvider(t testing.TB, publicKey string) *Provider {
	t.Helper()
	node, module := find(t, "node"), findNodeModule(t, "oidc-provider")
	dir, addr := t.TempDir(), freeAddrs(t, 1)[0]
	script, key := write(t, dir, "oidc.mjs", oidcScript), write(t, dir, "public.pem", publicKey)
	return &Provider{API{process: start(t, dir, addr, node, script, module, addr, key, OIDCSecret), URL: "http://" + addr}}
}

// RefreshToken returns what a client would hold after a user's consent. It is good for one use, and a
// second use revokes all that came of the first.
func (p *Provider) RefreshToken(client string) string {
	p.t.Helper()
	resp, err := http.Get(p.URL + "/consent?client=" + client)
	must(p.t, err)
	defer resp.Body.Close()
	token, err := io.ReadAll(resp.Body)
	must(p.t, err)
	return string(token)
}

// findNodeModule returns the directory of a package in NODE_PATH or among npm's global ones.
func findNodeModule(t testing.TB, name string) string {
	t.Helper()
	global, _ := exec.Command("npm", "root", "-g").Output() // without npm, NODE_PATH remains
	for _, root := range append(filepath.SplitList(os.Getenv("NODE_PATH")), strings.TrimSpace(string(global))) {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return filepath.Join(root, name)
		}
	}
	t.Skip("SKIPPED: " + name + " is not installed")
	return ""
}
