package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Authority is a throwaway certificate authority.
type Authority struct {
	File string // its certificate, as PEM

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority makes an authority whose files last as long as the test.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{key: newKey(t), certificate: template("authority " + rand.Text())}
	a.certificate.IsCA, a.certificate.KeyUsage = true, x509.KeyUsageCertSign
	signed := a.sign(t, a.certificate, a.key)
	a.File = writePEM(t, signed)
	return a
}

// Issue returns a PEM file with a key and its certificate, for a user, a host name or an IP address.
func (a *Authority) Issue(t testing.TB, name string) string {
	t.Helper()
	key, certificate := newKey(t), template(name)
	if ip := net.ParseIP(name); ip != nil {
		certificate.IPAddresses = []net.IP{ip}
	} else {
		certificate.DNSNames = []string{name}
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	return writePEM(t, &pem.Block{Type: "PRIVATE KEY", Bytes: private}, a.sign(t, certificate, key))
}

func (a *Authority) sign(t testing.TB, certificate *x509.Certificate, key *ecdsa.PrivateKey) *pem.Block {
	signed, err := x509.CreateCertificate(rand.Reader, certificate, a.certificate, key.Public(), a.key)
	check(t, err)
	return &pem.Block{Type: "CERTIFICATE", Bytes: signed}
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return key
}

func writePEM(t testing.TB, blocks ...*pem.Block) string {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	path := filepath.Join(t.TempDir(), "file.pem")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
