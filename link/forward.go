package link

import (
	"fmt"
	"strings"
)

// Forward adds to a target what the link's options pass on of a visit: the raw path behind the
// code, from its slash on, and the raw query. Neither can change the target's host. It reports
// false for a path that would climb out of the target's.
func (o *Options) Forward(target, path, query string) (string, bool) {
	target, fragment, hasFragment := strings.Cut(target, "#")
	target, ownQuery, hasQuery := strings.Cut(target, "?")
	if host, _ := TargetHost(target); o.ForwardPath && len(path) > 1 && path[0] == '/' && host != "" {
		if path = escape(path, `"#<>?\^`+"`{|}"); climbs(path) {
			return "", false
		}
		target = strings.TrimSuffix(target, "/") + path
	}
	if o.ForwardQuery && query != "" {
		if ownQuery != "" && !strings.HasSuffix(ownQuery, "&") {
			ownQuery += "&"
		}
		ownQuery, hasQuery = ownQuery+escape(query, `"#<>`), true
	}
	if hasQuery {
		target += "?" + ownQuery
	}
	if hasFragment {
		target += "#" + fragment
	}
	return target, true
}

func climbs(path string) bool {
	for segment := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(path), "%2e", "."), "/") {
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// escape percent-encodes the unsafe bytes, and all that are not visible ASCII.
func escape(text, unsafe string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if b := text[i]; b <= ' ' || b > '~' || strings.IndexByte(unsafe, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
