package link

import "strings"

// isSerialised recognises the common http(s) URLs that the URL standard leaves as they are,
// at a small fraction of the parser's cost. False only means "ask the parser".
func isSerialised(text string) bool {
	rest, ok := strings.CutPrefix(text, "https://")
	if !ok {
		if rest, ok = strings.CutPrefix(text, "http://"); !ok {
			return false
		}
	}
	slash := strings.IndexByte(rest, '/')
	if slash < 0 || !isPlainHost(rest[:slash]) {
		return false
	}
	rest = rest[slash:]
	for i := range len(rest) {
		if !plainCodeByte(rest[i]) && strings.IndexByte("/.?=&%~+,;:@!$()*", rest[i]) < 0 {
			return false
		}
	}
	// Dot segments, plain or percent-encoded, get resolved.
	return !strings.Contains(rest, "/.") && !strings.Contains(rest, "/%2e") && !strings.Contains(rest, "/%2E")
}

// isPlainHost accepts lower-case ASCII names that are neither Punycode nor an IPv4 address.
func isPlainHost(host string) bool {
	if len(host) > 253 || strings.Contains(host, "--") {
		return false
	}
	last := ""
	for label := range strings.SplitSeq(host, ".") {
		if label == "" {
			return false
		}
		for i := range len(label) {
			if b := label[i]; (b < 'a' || b > 'z') && (b < '0' || b > '9') && b != '-' {
				return false
			}
		}
		last = label
	}
	return last[0] >= 'a'
}
