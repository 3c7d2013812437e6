package standin

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// Authority is a throwaway certificate authority. Its key never leaves memory.
type Authority struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
	hostKey     *ecdsa.PrivateKey
}

// NewAuthority returns a new authority whose certificate is valid for a day.
func NewAuthority() (a *Authority, err error) {
	a = new(Authority)
	for _, key := range []**ecdsa.PrivateKey{&a.key, &a.hostKey} {
		if *key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return nil, err
		}
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Throwaway authority"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.certificate, err = x509.ParseCertificate(signed)
	return a, err
}

// PEM is the certificate for a server to trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
}

func (a *Authority) certify(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Stand-in"}, DNSNames: []string{cmp.Or(hello.ServerName, "localhost")},
		NotBefore: a.certificate.NotBefore, NotAfter: a.certificate.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.hostKey.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: a.hostKey}, err
}
