package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// pems are the present texts of the TLS keys.
type pems struct{ cert, privateKey, ca live.Document }

func readPEMs(c TLS, secrets *secret.Set) (pems, error) {
	r := live.Reader{Secrets: secrets}
	p := pems{
		cert:       r.PublicDocument("tls_cert", c.Cert, c.CertFile),
		ca:         r.PublicDocument("ca_cert", c.CA, c.CAFile),
		privateKey: r.SecretDocument("tls_key", c.Key, c.KeyFile),
	}
	return p, r.Err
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

func (p pems) tlsConfig(keys TLS) (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if keys.MinVersion == TLS13 {
		c.MinVersion = tls.VersionTLS13
	}
	if p.ca.Key != "" {
		c.RootCAs = baseRoots(keys.CAOnly)
		if err := addCertificates(c.RootCAs, p.ca); err != nil {
			return nil, err
		}
	}
	if p.cert.Key != "" {
		if err := addCertificates(x509.NewCertPool(), p.cert); err != nil { // so that the error names the right key
			return nil, err
		}
		pair, err := tls.X509KeyPair([]byte(p.cert.Text), []byte(p.privateKey.Text))
		if err != nil {
			return nil, &config.Error{Key: p.privateKey.Key, Err: fmt.Errorf("not the unencrypted key of %s: %w", p.cert.Key, err)}
		}
		// Given as Certificates, it would be held back in silence from a server that names other issuers.
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return c, nil
}

func addCertificates(certs *x509.CertPool, pem live.Document) error {
	if certs.AppendCertsFromPEM([]byte(pem.Text)) {
		return nil
	}
	if strings.HasSuffix(pem.Key, "_file") || strings.Contains(pem.Text, "\n") {
		return config.Errorf(pem.Key, "holds no PEM certificate")
	}
	return config.Errorf(pem.Key, "holds no PEM certificate; a path goes in %s_file", pem.Key)
}
