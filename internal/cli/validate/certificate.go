package validate

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"time"
)

// checkCertificate finds a client certificate that has run out.
func (s *subject) checkCertificate() {
	if s.source == nil {
		return
	}
	tls := s.source.Client.TLS
	s.checkDates("tls_cert", []byte(plain(tls.Cert)))
	if text, err := os.ReadFile(tls.CertFile); err == nil {
		s.checkDates("tls_cert_file", text)
	}
}

func (s *subject) checkDates(key string, text []byte) {
	block, _ := pem.Decode(text)
	if block == nil {
		return
	}
	if cert, err := x509.ParseCertificate(block.Bytes); err == nil && time.Now().After(cert.NotAfter) {
		s.say(Error, key, "key %s: the certificate ran out on %s", key, cert.NotAfter.Format(time.DateOnly))
	}
}
