package replication

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
)

// Key lets the nodes of one log prove that to each other, with nothing to configure. Its secret is
// the random write id of the log's header, so those who know it could read every link anyway.
type Key struct {
	LogID  string
	secret string
}

// ReadKey reads the key from a log's header.
func ReadKey(ctx context.Context, log Log) (Key, error) {
	id, err := readIdentity(ctx, log)
	return id.key(), err
}

func (id identity) key() Key { return Key{LogID: id.ID, secret: id.Secret} }

// Key returns the key of the log that the store belongs to. It reports false while there is none.
func (f *Follower) Key() (Key, bool) {
	if l := f.layout.Load(); l != nil {
		return l.key(), true
	}
	return Key{}, false
}

// MAC returns an HMAC-SHA256 for one purpose.
func (k Key) MAC(purpose string) hash.Hash {
	return hmac.New(sha256.New, []byte(k.secret+"\x00"+purpose))
}

// Sign returns a proof over some data, fit for a header. No part but the last may hold a zero byte.
func (k Key) Sign(purpose string, parts ...[]byte) string {
	mac := k.MAC(purpose)
	for _, part := range parts {
		mac.Write(part)
		mac.Write([]byte{0})
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Verify checks a proof that Sign made.
func (k Key) Verify(proof []byte, purpose string, parts ...[]byte) bool {
	return k.secret != "" && hmac.Equal(proof, []byte(k.Sign(purpose, parts...)))
}
