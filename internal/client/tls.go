package client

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

func readPEMs(c config.TLS) (p pems, err error) {
	if p.cert, err = readPEM("tls_cert", c.Cert, c.CertFile); err != nil {
		return p, err
	}
	if p.privateKey, err = readPEM("tls_key", c.Key, c.KeyFile); err != nil {
		return p, err
	}
	p.ca, err = readPEM("ca_cert", c.CA, c.CAFile)
	return p, err
}

func readPEM(key string, inline secret.Text, path string) (p pemText, err error) {
	switch {
	case inline.IsSet():
		p.key = key
		p.text, err = inline.Get()
	case strings.Contains(path, "-----BEGIN"): // an error from ReadFile would quote it
		p.key, err = key+"_file", fmt.Errorf("takes a path: PEM text goes in %s", key)
	case path != "":
		var content []byte
		content, err = os.ReadFile(path)
		p = pemText{key: key + "_file", text: string(content)}
	}
	if err != nil {
		return pemText{}, &config.Error{Key: p.key, Err: err}
	}
	return p, nil
}

func (p pems) tlsConfig() (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if p.ca.key != "" {
		// The system's roots stay, as token endpoints and download links are mostly public.
		var err error
		if c.RootCAs, err = x509.SystemCertPool(); err != nil {
			c.RootCAs = x509.NewCertPool()
		}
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
		return &config.Error{Key: p.key, Err: errors.New("holds no PEM certificate")}
	}
	return nil
}
