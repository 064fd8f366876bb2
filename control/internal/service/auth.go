package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"

	"stride/internal/api"
)

// Caller is whoever presented a valid API key.
type Caller struct {
	// Name is recorded as the author of the caller's changes.
	Name string
}

// Authenticate returns the caller that a key stands for.
func (s *Service) Authenticate(_ context.Context, key string) (Caller, error) {
	given, root := sha256.Sum256([]byte(key)), sha256.Sum256([]byte(s.RootKey))
	if subtle.ConstantTimeCompare(given[:], root[:]) == 1 {
		return Caller{Name: "root"}, nil
	}
	return Caller{}, refuse(api.Unauthenticated, "the API key is not valid; send a valid one as \"Authorization: Bearer KEY\"")
}
