package service

import (
	"context"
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
	return target, s.checkTarget(target)
}

// checkTarget refuses a target that is blocked, or would lead back here.
func (s *Service) checkTarget(target string) *api.Problem {
	host, port := link.TargetHost(target)
	ownHost, ownPort := link.TargetHost(s.BaseURL)
	if host == ownHost && (port == ownPort || webPort(port) && webPort(ownPort)) || host != "" && s.Index.Settings.Domain(host) != nil {
		return loops(host)
	}
	if cause := s.Index.Settings.Blocked(target); cause != "" {
		return refuse(api.Blocked, "links to %.200q are blocked on this service", cause)
	}
	return nil
}

const loopCause = " is one of this service's short domains, so the link could loop; use the final URL"

func loops(host string) *api.Problem { return api.NewProblem(api.InvalidURL, host+loopCause) }

// IsLoop reports whether a target was refused for leading back to this service.
func IsLoop(problem *api.Problem) bool { return strings.HasSuffix(problem.Detail, loopCause) }

// parseAnyScheme reads a URL that is only compared with targets, whose scheme may have been allowed once.
func parseAnyScheme(text string) (string, error) {
	scheme, _, _ := strings.Cut(strings.TrimSpace(text), ":")
	return link.ParseTarget(text, []string{strings.ToLower(scheme)})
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

// linkName returns the name of the link's records. What cannot be a code names no link.
func (s *Service) linkName(ctx context.Context, caller Caller, r Ref) (string, error) {
	domain, problem := s.domainFor(ctx, caller, r.Domain)
	if problem != nil {
		return "", asMissing(problem)
	}
	code, err := link.ParseAlias(r.Code)
	if err != nil {
		return "", refuse(api.NotFound, "there is no such link: %v", err)
	}
	return link.Name(domain.Name, code), nil
}
