package index

import (
	"encoding/binary"

	"stride/internal/kv"
	"stride/link"
)

// Beside the ledger's keys, a control's store holds:
//
//	# target group       place    every live link
//	# reuse group        place    live links that a plain create may return
//	# idempotency group  place    links made with an idempotency key
//	t                    place    every live link, by age
//	n partition (2) stride (8) issuer (8) -> the highest number issued (8)
//	u name                        links whose body could not be read
//
// A place orders links by creation time, then by code as a number:
//
//	Unix milliseconds, sign bit flipped (8) | length of code (1) | code, case swapped | domain
//
// All integers are big-endian.

// TargetGroup holds the links that lead to a target.
func TargetGroup(target string) kv.Group { return kv.GroupOf('t', target) }

// ReuseGroup holds the links that a plain create of l may return.
func ReuseGroup(domain string, l *link.Link) kv.Group {
	return kv.GroupOf('r', domain, l.CreatedBy, l.URL)
}

// IdempotencyGroup holds the links that were created with l's idempotency key.
func IdempotencyGroup(l *link.Link) kv.Group { return kv.GroupOf('i', l.CreatedBy, l.Idempotency) }

// eachKey calls visit with every key that finds e. The key is valid only during the call.
func eachKey(e *Entry, visit func(key []byte)) {
	if e.Version == 0 {
		return
	}
	if e.Unreadable != nil {
		visit(unreadKey(e.Name()))
		return
	}
	buf := make([]byte, 0, 64)
	under := func(prefix []byte) { visit(appendPlace(append(buf, prefix...), e)) }
	inGroup := func(group kv.Group) { under(group[:]) }
	if e.Idempotency != "" {
		inGroup(IdempotencyGroup(&e.Link))
	}
	if e.Deleted {
		return
	}
	inGroup(TargetGroup(e.URL))
	if e.Version == 1 && e.Counted() {
		inGroup(ReuseGroup(e.Domain, &e.Link))
	}
	under([]byte{'t'})
}

func unreadKey(name string) []byte { return append([]byte{'u'}, name...) }

func appendPlace(key []byte, e *Entry) []byte {
	key = binary.BigEndian.AppendUint64(key, uint64(e.CreatedAt.UnixMilli())^1<<63)
	length := min(len(e.Code), 255)
	key = append(append(key, byte(length)), e.Code[:length]...)
	swapCase(key[len(key)-length:])
	return append(key, e.Domain...)
}

// IsPlace reports whether bytes have the shape of a place, as the Next of a Page has.
func IsPlace(place []byte) bool { return nameAt(place) != "" }

// nameAt returns the name of the link at a place.
func nameAt(place []byte) string {
	if len(place) < 9 || len(place) < 9+int(place[8]) {
		return ""
	}
	end := 9 + int(place[8])
	code := append([]byte(nil), place[9:end]...)
	swapCase(code)
	return link.Name(string(place[end:]), string(code))
}

// swapCase makes byte order agree with the order of base-62 digits.
func swapCase(code []byte) {
	for i, b := range code {
		if b|0x20 >= 'a' && b|0x20 <= 'z' {
			code[i] = b ^ 0x20
		}
	}
}
