package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// A Cert is a test certificate and its key, as PEM text and as files.
type Cert struct {
	PEM, KeyPEM   string
	File, KeyFile string
	TLS           tls.Certificate
}

// NewCA returns a new certificate authority.
func NewCA(t testing.TB) *Cert {
	t.Helper()
	return newCert(t, nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Test CA " + rand.Text()},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
}

// Issue returns a certificate that ca has signed, good for a client and for a server on loopback or
// called name.
func (ca *Cert) Issue(t testing.TB, name string) *Cert {
	t.Helper()
	return newCert(t, ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{name, "localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func newCert(t testing.TB, ca *Cert, template *x509.Certificate) *Cert {
	t.Helper()
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	parent, signer := template, any(key)
	if ca != nil {
		parent, signer = ca.TLS.Leaf, ca.TLS.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)

	c := &Cert{
		PEM:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		KeyPEM: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}
	dir := t.TempDir()
	c.File, c.KeyFile = write(t, dir, "cert.pem", c.PEM), write(t, dir, "key.pem", c.KeyPEM)
	c.TLS, err = tls.X509KeyPair([]byte(c.PEM), []byte(c.KeyPEM))
	must(t, err)
	return c
}
