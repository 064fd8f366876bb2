// Package loadtest is an open-loop load generator for a Stride deployment.
//
// Requests fall due on a fixed schedule, whatever the server does, and each
// latency is measured from the moment that its request was due. A stall
// therefore shows in every request that it delayed, not only in those that were
// in flight: there is no coordinated omission. Every answer is checked, and no
// redirect is followed.
package loadtest

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Limits on a run.
const (
	MaxRate        = 1_000_000
	MaxConnections = 10_000
	MaxDuration    = 24 * time.Hour
	MaxTimeout     = time.Minute
)

// A Link is a code and the target that a visit must be sent to.
type Link struct {
	Code string `json:"code"`
	URL  string `json:"url"`
}

// Mix gives the relative weights of the kinds of request.
type Mix struct {
	Hits    float64 // visits to known links
	Misses  float64 // visits to random codes, which must answer 404
	Creates float64 // new links, which are permanent
}

func (m Mix) total() float64 { return m.Hits + m.Misses + m.Creates }

// Config describes one run.
type Config struct {
	// Target is the address that visitors use, such as http://127.0.0.1:8080.
	Target string
	// Admin and APIKey reach the admin API. Only creates need them.
	Admin, APIKey string
	// TLS configures https addresses. Nil trusts the system's authorities.
	TLS *tls.Config

	// Rate is the number of requests that fall due each second.
	Rate     float64
	Duration time.Duration
	// Mix is all hits when zero.
	Mix Mix
	// Links are the links to visit, the most popular first.
	Links []Link
	// Zipf is the exponent of the links' popularity, above 1. Zero is uniform.
	Zipf float64
	// Seed fixes the order of kinds, links and missing codes.
	Seed uint64

	// Connections is the number kept to each address; 64 when zero.
	Connections int
	// Timeout is counted from when a request was due; 5 seconds when zero.
	Timeout time.Duration
	// Spin keeps the schedule to microseconds, at the price of one busy core.
	// Without it a request may leave a millisecond late, which counts as latency.
	Spin bool

	// Progress, if set, gets the totals so far about once a second.
	Progress func(Result)
}

func (c Config) withDefaults() Config {
	if c.Mix == (Mix{}) {
		c.Mix.Hits = 1
	}
	c.Connections = cmp.Or(c.Connections, 64)
	c.Timeout = cmp.Or(c.Timeout, 5*time.Second)
	return c
}

// Check reports the first setting that Run would refuse, leaving Links aside.
func (c Config) Check() error {
	c = c.withDefaults()
	switch m := c.Mix; {
	case !(c.Rate > 0 && c.Rate <= MaxRate):
		return fmt.Errorf("the rate is %v: give a number above 0 and up to %d", c.Rate, MaxRate)
	case c.Duration <= 0 || c.Duration > MaxDuration:
		return fmt.Errorf("the duration is %v: give one above 0 and up to %v", c.Duration, MaxDuration)
	case c.Timeout < 0 || c.Timeout > MaxTimeout:
		return fmt.Errorf("the timeout is %v: give one above 0 and up to %v", c.Timeout, MaxTimeout)
	case c.Connections < 0 || c.Connections > MaxConnections:
		return fmt.Errorf("%d connections: give 1 to %d", c.Connections, MaxConnections)
	case !(min(m.Hits, m.Misses, m.Creates) >= 0) || math.IsInf(m.total(), 0):
		return errors.New("the weights of hits, misses and creates must be finite, and 0 or more")
	case c.Zipf != 0 && !(c.Zipf > 1 && c.Zipf <= 10):
		return fmt.Errorf("the Zipf exponent is %v: give one above 1 and up to 10, or 0 for uniform", c.Zipf)
	case m.Creates > 0 && c.APIKey == "":
		return errors.New("creates need an API key: give one, or leave creates out")
	case strings.ContainsAny(c.APIKey, "\r\n"):
		return errors.New("the API key holds a line break: remove it")
	}
	_, _, err := c.endpoints()
	return err
}

// endpoints returns the addresses that the mix uses, and nil for the others.
func (c Config) endpoints() (public, admin *endpoint, err error) {
	if c.Mix.Hits+c.Mix.Misses > 0 {
		if public, err = parseEndpoint(c.Target, c.TLS); err != nil {
			return nil, nil, fmt.Errorf("the target: %w", err)
		}
	}
	if c.Mix.Creates > 0 {
		if admin, err = parseEndpoint(c.Admin, c.TLS); err != nil {
			return nil, nil, fmt.Errorf("the admin address: %w", err)
		}
	}
	return public, admin, nil
}
