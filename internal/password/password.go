// Package password hashes the passwords of links with Argon2id, in the PHC string format.
package password

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// MaxBytes is the longest password.
const MaxBytes = 256

const (
	memoryKiB = 19 << 10
	passes    = 2
	prefix    = "$argon2id$v=19$m=%d,t=%d,p=1$"
)

// derive normalises, since keyboards spell one accented letter in different ways.
func derive(password string, salt []byte, memory, rounds uint32) []byte {
	return argon2.IDKey([]byte(norm.NFC.String(password)), salt, rounds, memory, 1, 32)
}

// Hash returns a salted hash. It takes some tens of milliseconds and 19 MiB.
func Hash(password string) string {
	salt := make([]byte, 16)
	rand.Read(salt)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(prefix, memoryKiB, passes) + encode(salt) + "$" + encode(derive(password, salt, memoryKiB, passes))
}

// Matches checks a password. Nothing matches a hash that is malformed or would cost too much.
func Matches(hash, password string) bool {
	var memory, rounds uint32
	parts := strings.Split(hash, "$")
	if _, err := fmt.Sscanf(hash, prefix, &memory, &rounds); err != nil || len(parts) != 6 || memory > 64<<10 || rounds < 1 || rounds > 8 {
		return false
	}
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	want, wantErr := base64.RawStdEncoding.DecodeString(parts[5])
	return saltErr == nil && wantErr == nil && subtle.ConstantTimeCompare(derive(password, salt, memory, rounds), want) == 1
}
