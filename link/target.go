package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxTargetBytes is the longest target, both as given and as stored.
const MaxTargetBytes = 32 << 10

// ParseTarget reads a URL as a browser does, and returns the WHATWG URL standard's serialisation
// of it, which is printable ASCII. Text with no scheme that starts with a host gets "https://".
// Schemes other than http and https are refused unless listed in allowed.
func ParseTarget(text string, allowed []string) (string, error) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	if len(text) > MaxTargetBytes {
		return "", fmt.Errorf("the URL is %d bytes long; the limit is %d", len(text), MaxTargetBytes)
	}
	if isSerialised(text) {
		return text, nil
	}
	return parseTarget(text, allowed)
}

func parseTarget(text string, allowed []string) (string, error) {
	if err := checkCharacters(text); err != nil {
		return "", err
	}
	scheme := schemeOf(text)
	if scheme == "" {
		text = strings.TrimPrefix(text, "//")
		if !startsWithHost(text) {
			return "", fmt.Errorf("%s is not a URL; write it in full, as in https://example.com/page", quote(text))
		}
		text = "https://" + text
	} else if err := CheckScheme(scheme); err != nil {
		return "", err
	} else if scheme != "http" && scheme != "https" && !slices.Contains(allowed, scheme) {
		return "", fmt.Errorf("the scheme %s is not allowed; the operator can allow it with --allow-schemes", quote(scheme))
	}
	parsed, err := whatwg.Parse(text)
	if err != nil {
		return "", fmt.Errorf("%s is not a valid URL: %s", quote(text), strings.ToLower(string(whatwgerrors.Type(err))))
	}
	target := parsed.Href(false)
	if len(target) > MaxTargetBytes {
		return "", fmt.Errorf("the URL is %d bytes long once percent-encoded; the limit is %d", len(target), MaxTargetBytes)
	}
	if !sendable(target) {
		return "", fmt.Errorf("%s holds characters that cannot be sent in a redirect", quote(text))
	}
	return target, nil
}

// CheckScheme refuses the lower-case schemes that run code or read files in a visitor's browser.
// No setting allows them.
func CheckScheme(scheme string) error {
	switch scheme {
	case "javascript", "vbscript", "data", "file", "blob", "filesystem", "view-source":
		return fmt.Errorf("%s: URLs are never accepted, because they are unsafe to redirect to", scheme)
	}
	return nil
}

// TargetHost returns the host, less any final dot, and the port of a target that ParseTarget
// returned. The port is empty if it is the scheme's own; both are if there is no host.
func TargetHost(target string) (host, port string) {
	_, rest, _ := strings.Cut(target, ":")
	host, found := strings.CutPrefix(rest, "//")
	if !found {
		return "", ""
	}
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	return strings.ToLower(strings.TrimRight(host, ".")), port
}

func checkCharacters(text string) error {
	if text == "" {
		return errors.New("the URL is empty")
	}
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
			return errors.New("the URL has a line break inside; give one URL, on one line")
		case r < ' ' || r == 0x7f:
			return fmt.Errorf("the URL holds the control character %q; remove or percent-encode it", r)
		case r == utf8.RuneError:
			return errors.New("the URL holds bytes that are not UTF-8; percent-encode them, or send it as UTF-8")
		}
	}
	return nil
}

// schemeOf returns the lower-cased scheme that text starts with, or "".
// In "example.com:8080/page" the part before the colon is a host.
func schemeOf(text string) string {
	scheme, rest, found := strings.Cut(text, ":")
	if !found || scheme == "" {
		return ""
	}
	for i := range len(scheme) {
		b := scheme[i]
		letter := b|0x20 >= 'a' && b|0x20 <= 'z'
		if !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", rune(b))) {
			return ""
		}
	}
	scheme = strings.ToLower(scheme)
	afterPort := strings.TrimLeft(rest, "0123456789")
	hasPort := len(afterPort) < len(rest) && (afterPort == "" || strings.ContainsRune("/?#", rune(afterPort[0])))
	if hasPort && startsWithHost(scheme) {
		return ""
	}
	return scheme
}

// startsWithHost tells "example.com/page" from a word, a number, a path or a mail address.
func startsWithHost(text string) bool {
	if end := strings.IndexAny(text, "/\\?#"); end >= 0 {
		text = text[:end]
	}
	if strings.HasPrefix(text, "[") {
		return true
	}
	host, _, _ := strings.Cut(text, ":")
	if strings.ContainsAny(text, "@ ") || strings.HasPrefix(host, ".") {
		return false
	}
	dots := strings.Count(strings.TrimSuffix(host, "."), ".")
	if strings.Trim(host, "0123456789.") == "" {
		return dots == 3
	}
	return dots > 0 || strings.EqualFold(host, "localhost")
}

// sendable reports whether target can be a header's value as it stands.
func sendable(target string) bool {
	for i := range len(target) {
		if target[i] < ' ' || target[i] > '~' {
			return false
		}
	}
	return target != ""
}

// quote shows a user's text in a message, cut to a readable length.
func quote(text string) string {
	if utf8.RuneCountInString(text) > 80 {
		return fmt.Sprintf("%.80q...", text)
	}
	return fmt.Sprintf("%q", text)
}
