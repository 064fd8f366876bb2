package service

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"stride/control/internal/index"
	"stride/internal/api"
)

const (
	rootName  = "root"
	keyPrefix = "stride_"
	keyLength = 32
	// keysStaleAfter is how long a control that has lost touch with the log still honours its keys.
	keysStaleAfter = 5 * time.Second
	// maxStrangers bounds the unknown keys for which the log is being asked at once.
	maxStrangers = 64
)

// Caller is whoever presented a valid API key.
type Caller struct {
	// Name is recorded as the author of the caller's changes.
	Name   string
	Scopes []string
	// Domain, if set, is the only one that the caller may work on.
	Domain    string
	RateLimit int
}

// Has reports whether the caller has one of the scopes. Admin stands for all.
func (c *Caller) Has(scopes ...api.Scope) bool {
	return slices.ContainsFunc(c.Scopes, func(held string) bool {
		return api.Scope(held) == api.ScopeAdmin || slices.Contains(scopes, api.Scope(held))
	})
}

// maySee is for a caller who may make links, or read them.
func (c *Caller) maySee(e *index.Entry) bool { return c.Has(api.ScopeRead) || e.CreatedBy == c.Name }

func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// NewSealer returns a cipher for one purpose, which is the same on all controls with a root key.
func NewSealer(rootKey, purpose string) cipher.AEAD {
	// These fail only on sizes other than the ones given here.
	key, _ := hkdf.Key(sha256.New, []byte(rootKey), nil, "stride "+purpose, 32)
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// Authenticate returns the caller that a key stands for. The root key works whatever the log does.
// Any other is checked behind a barrier, so that it starts and stops working on all controls at once.
func (s *Service) Authenticate(ctx context.Context, secret string) (Caller, error) {
	hash := hashKey(secret)
	if subtle.ConstantTimeCompare([]byte(hash), []byte(s.rootHash)) == 1 {
		return Caller{Name: rootName, Scopes: []string{string(api.ScopeAdmin)}}, nil
	}
	invalid := func() error {
		return refuse(api.Unauthenticated, "the API key is not valid; send a valid one as \"Authorization: Bearer KEY\"")
	}
	if !strings.HasPrefix(secret, keyPrefix) || len(secret) != len(keyPrefix)+keyLength {
		return Caller{}, invalid()
	}
	if s.Index.Settings.Key(hash) == nil {
		defer s.strangers.Add(-1)
		if s.strangers.Add(1) > maxStrangers {
			return Caller{}, invalid()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, reuseTimeout)
	defer cancel()
	if err := s.Follower.Barrier(ctx, 0); err != nil && s.Follower.SettingsStaleness() > keysStaleAfter {
		return Caller{}, refuse(api.Unavailable, "this control cannot tell whether the key was revoked, so it takes only the root key for now")
	}
	key := s.Index.Settings.Key(hash)
	if key == nil {
		return Caller{}, invalid()
	}
	return Caller{Name: key.Name, Scopes: key.Scopes, Domain: key.Domain, RateLimit: key.RateLimit}, nil
}

// Charge counts requests against a caller's rate limit on this control.
func (s *Service) Charge(caller Caller, requests int) error {
	if caller.RateLimit <= 0 || requests <= 0 {
		return nil
	}
	s.limiting.Lock()
	defer s.limiting.Unlock()
	limiter := s.limiters[caller.Name]
	if limiter == nil || limiter.Burst() != caller.RateLimit {
		limiter = rate.NewLimiter(rate.Limit(caller.RateLimit)/60, caller.RateLimit)
		s.limiters[caller.Name] = limiter
	}
	if limiter.AllowN(time.Now(), requests) {
		return nil
	}
	problem := refuse(api.RateLimited, "this key may make %d requests a minute, and each link of a batch counts as one", caller.RateLimit)
	// One more, for the request that the retry itself will be.
	missing := float64(min(requests+1, caller.RateLimit)) - limiter.Tokens()
	problem.RetryAfter = max(int(math.Ceil(missing/float64(limiter.Limit()))), 1)
	return problem
}
