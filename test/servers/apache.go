package servers

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The account that Apache and Tinyproxy ask for.
const (
	User     = "collector"
	Password = "open-sesame-7391"
)

// An ApacheServer serves the same files, to GET and to POST, in three ways. It gzips them if asked.
type ApacheServer struct {
	*process
	URL       string // plain and open
	DigestURL string // plain, behind digest authentication as User
	TLSURL    string // HTTP/2 or 1.1, for a client certificate from CA
	CA        *Cert  // also signed the server's certificate
	Client    *Cert  // a certificate that it accepts
}

// User and Group count only when root starts it.
const apacheConfig = `ServerRoot "%[1]s"
ServerName localhost
DefaultRuntimeDir .
PidFile apache.pid
ErrorLog output.log
User #65534
Group #65534
LoadModule mpm_event_module %[2]s/mod_mpm_event.so
LoadModule authn_core_module %[2]s/mod_authn_core.so
LoadModule authn_file_module %[2]s/mod_authn_file.so
LoadModule authz_core_module %[2]s/mod_authz_core.so
LoadModule authz_user_module %[2]s/mod_authz_user.so
LoadModule auth_digest_module %[2]s/mod_auth_digest.so
LoadModule deflate_module %[2]s/mod_deflate.so
LoadModule http2_module %[2]s/mod_http2.so
LoadModule ssl_module %[2]s/mod_ssl.so
StartServers 1
DocumentRoot "%[1]s/files"
SetOutputFilter DEFLATE
Listen %[3]s
Listen %[4]s
Listen %[5]s
<VirtualHost %[4]s>
  <Location />
    AuthType Digest
    AuthName logs
    AuthUserFile users
    Require valid-user
  </Location>
</VirtualHost>
<VirtualHost %[5]s>
  Protocols h2 http/1.1
  SSLEngine on
  SSLCertificateFile "%[6]s"
  SSLCertificateKeyFile "%[7]s"
  SSLCACertificateFile "%[8]s"
  SSLVerifyClient require
</VirtualHost>
`

// Apache starts Debian's apache2 with files, given as content by plain file name.
func Apache(t testing.TB, files map[string]string) *ApacheServer {
	t.Helper()
	program := find(t, "apache2")

	// Under root its workers run as nobody, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "apache")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	root := filepath.Join(dir, "files")
	must(t, os.Mkdir(root, 0o755))
	must(t, os.Chmod(root, 0o755))
	must(t, os.Chmod(dir, 0o711))
	for name, content := range files {
		write(t, root, name, content)
	}
	write(t, dir, "users", fmt.Sprintf("%s:logs:%x\n", User, md5.Sum([]byte(User+":logs:"+Password))))

	ca := NewCA(t)
	cert := ca.Issue(t, "localhost")
	addrs := freeAddrs(t, 3)
	config := write(t, dir, "apache.conf", fmt.Sprintf(apacheConfig,
		dir, "/usr/lib/apache2/modules", addrs[0], addrs[1], addrs[2], cert.File, cert.KeyFile, ca.File))
	return &ApacheServer{
		process:   start(t, dir, addrs[0], program, "-f", config, "-DFOREGROUND"),
		URL:       "http://" + addrs[0],
		DigestURL: "http://" + addrs[1],
		TLSURL:    "https://" + addrs[2],
		CA:        ca,
		Client:    ca.Issue(t, User),
	}
}
