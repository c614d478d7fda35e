package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

// A pemText is the text of certificates or of a private key, and the config key that gave it.
type pemText struct {
	key  string // empty if none did
	text string
}

type pems struct{ cert, privateKey, ca pemText }

func readPEMs(c config.TLS, secrets *secret.Set) (pems, error) {
	r := keyReader{secrets: secrets}
	p := pems{cert: r.certificates("tls_cert", c.Cert, c.CertFile), ca: r.certificates("ca_cert", c.CA, c.CAFile)}
	if c.Key.IsSet() || c.KeyFile != "" {
		p.privateKey.key, p.privateKey.text = r.document("tls_key", c.Key, c.KeyFile)
	}
	return p, r.err
}

// certificates is document for a text that is no secret.
func (r *keyReader) certificates(key string, inline secret.Text, path string) pemText {
	switch {
	case inline.IsSet():
		return pemText{key, r.plain(key, inline)}
	case path == "" || !r.isPath(key, path):
		return pemText{}
	}
	content, err := os.ReadFile(path)
	r.fail(key+"_file", err)
	return pemText{key + "_file", string(content)}
}

// baseRoots returns what is trusted beside ca_cert. By default that is the system's roots, as token
// endpoints and download links are mostly public.
func baseRoots(caOnly bool) *x509.CertPool {
	if !caOnly {
		if roots, err := x509.SystemCertPool(); err == nil {
			return roots
		}
	}
	return x509.NewCertPool()
}

func (p pems) tlsConfig(keys config.TLS) (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if keys.MinVersion == config.TLS13 {
		c.MinVersion = tls.VersionTLS13
	}
	if p.ca.key != "" {
		c.RootCAs = baseRoots(keys.CAOnly)
		if err := p.ca.addTo(c.RootCAs); err != nil {
			return nil, err
		}
	}
	if p.cert.key != "" {
		if err := p.cert.addTo(x509.NewCertPool()); err != nil { // so that the fault is laid at the right key
			return nil, err
		}
		pair, err := tls.X509KeyPair([]byte(p.cert.text), []byte(p.privateKey.text))
		if err != nil {
			return nil, &config.Error{Key: p.privateKey.key, Err: fmt.Errorf("not the unencrypted key of %s: %w", p.cert.key, err)}
		}
		// Given as Certificates, it would be held back in silence from a server that names other issuers.
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return c, nil
}

func (p pemText) addTo(certs *x509.CertPool) error {
	if !certs.AppendCertsFromPEM([]byte(p.text)) {
		return &config.Error{Key: p.key, Err: errors.New("holds no PEM certificate" + p.hint())}
	}
	return nil
}

// hint names the key for a path, if the text seems to be one.
func (p pemText) hint() string {
	if strings.HasSuffix(p.key, "_file") || strings.Contains(p.text, "\n") {
		return ""
	}
	return "; a path goes in " + p.key + "_file"
}
