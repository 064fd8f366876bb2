package kafkalog

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

// Security says how to protect connections and who the node is. The zero value is plaintext.
type Security struct {
	// TLS is implied by any of the PEM files. Without CA, the system's authorities are trusted.
	TLS           bool
	CA, Cert, Key string
	// SASL is empty, "plain", "scram-sha-256" or "scram-sha-512", in either case.
	SASL               string
	Username, Password string
}

func (s Security) encrypted() bool { return s.TLS || s.CA != "" || s.Cert != "" || s.Key != "" }

// ExposesPassword reports whether the password would cross the network in the clear.
func (s Security) ExposesPassword() bool { return strings.EqualFold(s.SASL, "plain") && !s.encrypted() }

// mechanism returns nil without SASL.
func (s Security) mechanism() (sasl.Mechanism, error) {
	name := strings.ToLower(s.SASL)
	switch {
	case name == "" && s.Username == "" && s.Password == "":
		return nil, nil
	case name == "":
		return nil, errors.New("--kafka-username and --kafka-password need --kafka-sasl: plain, scram-sha-256 or scram-sha-512")
	case name != "plain" && name != "scram-sha-256" && name != "scram-sha-512":
		return nil, fmt.Errorf("--kafka-sasl %q is not plain, scram-sha-256 or scram-sha-512", s.SASL)
	case s.Username == "" || s.Password == "":
		return nil, errors.New("--kafka-sasl needs --kafka-username, and --kafka-password or --kafka-password-file")
	case name == "plain":
		return plain.Mechanism{Username: s.Username, Password: s.Password}, nil
	}
	hash := scram.SHA512
	if name == "scram-sha-256" {
		hash = scram.SHA256
	}
	mechanism, err := scram.Mechanism(hash, s.Username, s.Password)
	if err != nil { // its text may quote the password
		return nil, errors.New("--kafka-username or --kafka-password holds a character that SCRAM does not allow")
	}
	return mechanism, nil
}

// tlsConfig returns nil without TLS. It reads every file, so that a bad one is refused at start.
func (s Security) tlsConfig() (*tls.Config, error) {
	if !s.encrypted() {
		return nil, nil
	}
	if (s.Cert == "") != (s.Key == "") {
		return nil, errors.New("--kafka-tls-cert and --kafka-tls-key go together; give both or neither")
	}
	if _, err := s.certificate(); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(s.CA)
	if err != nil {
		return nil, fmt.Errorf("--kafka-tls-ca: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--kafka-tls-ca: %s holds no PEM certificate", s.CA)
	}
	return config, nil
}

// certificate reads the client's certificate as it is now. With none set, it is empty.
func (s Security) certificate() (*tls.Certificate, error) {
	if s.Cert == "" {
		return &tls.Certificate{}, nil
	}
	pair, err := tls.LoadX509KeyPair(s.Cert, s.Key)
	if err != nil {
		return nil, setupError("cannot use --kafka-tls-cert and --kafka-tls-key: " + err.Error())
	}
	return &pair, nil
}
