package service

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"stride/internal/api"
	"stride/link"
)

// readTarget returns the stored form of a URL that a link may lead to.
func (s *Service) readTarget(text string) (string, *api.Problem) {
	target, err := link.ParseTarget(text, s.Schemes)
	if err != nil {
		return "", invalid(api.InvalidURL, err)
	}
	host, port := link.TargetHost(target)
	ownHost, ownPort := link.TargetHost(s.BaseURL)
	if host == ownHost && (port == ownPort || webPort(port) && webPort(ownPort)) {
		return "", refuse(api.InvalidURL, "%s is one of this service's short domains, so the link could loop; use the final URL", host)
	}
	return target, nil
}

func webPort(port string) bool { return port == "" || port == "80" || port == "443" }

// checkText bounds a line of free text.
func checkText(field, text string, limit int) *api.Problem {
	if length := utf8.RuneCountInString(text); length > limit {
		return refuse(api.Invalid, "%s is %d characters long; the limit is %d", field, length, limit)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return refuse(api.Invalid, "%s holds a line break or another control character", field)
	}
	return nil
}

// Ref names a link as a request does.
type Ref struct{ Domain, Code string }

// name returns the name of the link's records. What cannot be a code names no link.
func (r Ref) name() (string, error) {
	code, err := link.ParseAlias(r.Code)
	if err != nil {
		return "", refuse(api.NotFound, "there is no such link: %v", err)
	}
	return link.Name(r.Domain, code), nil
}
