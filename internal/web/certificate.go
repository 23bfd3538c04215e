package web

import (
	"crypto/tls"
	"sync"
	"time"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// certificateAge is how soon a renewed certificate is noticed.
const certificateAge = time.Minute

// certificate follows its files, since serve outlives many certificates.
type certificate struct {
	certFile, keyFile string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

func loadCertificate(certFile, keyFile string) (*certificate, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fault.Usagef("cannot use the certificate %s with the key %s: %w; both must be PEM files", certFile, keyFile, err)
	}
	return &certificate{certFile: certFile, keyFile: keyFile, current: &pair, read: time.Now()}, nil
}

func (c *certificate) config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= certificateAge {
		c.read = time.Now()
		if pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile); err == nil { // Halfway through a renewal, the old one stays.
			c.current = &pair
		}
	}
	return c.current, nil
}
