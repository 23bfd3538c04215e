// Package certificate gives a TLS server its certificate from files that may be renewed, and
// reads the authorities that either side trusts.
package certificate

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"sync"
	"time"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// maxAge is how soon a renewed certificate is noticed.
const maxAge = time.Minute

// Files follows a certificate and its key, since serve outlives many certificates.
type Files struct {
	certFile, keyFile string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

// Load reads the files for the first time.
func Load(certFile, keyFile string) (*Files, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fault.Usagef("cannot use the certificate %s with the key %s: %w; both must be PEM files", certFile, keyFile, err)
	}
	return &Files{certFile: certFile, keyFile: keyFile, current: &pair, read: time.Now()}, nil
}

// Config returns a new configuration for a server.
func (c *Files) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}
}

func (c *Files) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= maxAge {
		c.read = time.Now()
		if pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile); err == nil { // Halfway through a renewal, the old one stays.
			c.current = &pair
		}
	}
	return c.current, nil
}

// Authorities reads the certificates in a ca_file.
func Authorities(caFile string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fault.Usagef("cannot read ca_file: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(pem) {
		return nil, fault.Usagef("%s holds no PEM certificate; ca_file is the certificate of the authority that signed the other side's", caFile)
	}
	return authorities, nil
}
