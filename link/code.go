// Package link is Stride's vocabulary: codes, targets, records and the version rule.
// It does no I/O.
package link

import (
	"crypto/rand"
	"math/bits"
	"strings"
)

const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// UnlistedLength is the default length of a random code: about 71 bits.
const UnlistedLength = 12

// Encode returns the counted code of a number: the number in base 62.
func Encode(number uint64) string {
	var buf [11]byte
	i := len(buf)
	for {
		i--
		buf[i] = digits[number%62]
		if number /= 62; number == 0 {
			return string(buf[i:])
		}
	}
}

// Decode returns the number that a counted code spells. Leading zeros are ignored.
// It reports false for anything that is not a base-62 number of at most 64 bits.
func Decode(code string) (uint64, bool) {
	var number uint64
	for i := range len(code) {
		digit := strings.IndexByte(digits, code[i])
		if digit < 0 {
			return 0, false
		}
		high, low := bits.Mul64(number, 62)
		sum, carry := bits.Add64(low, uint64(digit), 0)
		if high != 0 || carry != 0 {
			return 0, false
		}
		number = sum
	}
	return number, code != ""
}

// RandomCode returns a base-62 string that cannot be guessed.
func RandomCode(length int) string {
	code := make([]byte, 0, length)
	var pool [32]byte
	for len(code) < length {
		rand.Read(pool[:])
		for _, b := range pool {
			// Dropping 62 and 63 keeps every digit equally likely.
			if b &= 63; b < 62 && len(code) < length {
				code = append(code, digits[b])
			}
		}
	}
	return string(code)
}
