package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"stride/internal/api"
	"stride/link"
)

func expandCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "expand CODE_OR_SHORT_URL...",
		Short:   "Print the target of a short link",
		Example: "  stride expand 1C\n  stride expand https://s.example/1C",
		Args:    needs("a code or a short URL", 1, -1),
	}, func(s *session, args []string) error {
		for _, arg := range args {
			request, err := s.linkRequest(http.MethodGet, arg, "")
			if err != nil {
				return err
			}
			found, err := api.Ask[api.Link](s.Context(), s.client, request)
			if err == nil {
				err = s.printLink(found, found.URL)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func lookupCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "lookup URL",
		Short:   "Print the short URLs that lead to a URL",
		Example: "  stride lookup https://example.com/page",
		Args:    needs("one URL", 1, 1),
	}, func(s *session, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return errors.New("the URL is empty")
		}
		count := 0
		err := s.eachLink(url.Values{"url": {args[0]}}, func(l api.Link) (bool, error) {
			count++
			return true, s.printLink(l, l.ShortURL)
		})
		if err == nil && count == 0 {
			return errors.New("no link leads to that URL")
		}
		return err
	})
}

// printLink prints one line for a link: the whole of it as JSON, or else the text.
func (s *session) printLink(l api.Link, text string) error {
	if s.json {
		return printJSON(s.OutOrStdout(), l)
	}
	_, err := fmt.Fprintln(s.OutOrStdout(), text)
	return err
}

// eachLink visits the links that match a query, page by page.
func (s *session) eachLink(query url.Values, visit func(api.Link) (more bool, err error)) error {
	for {
		page, err := api.Ask[api.Links](s.Context(), s.client, api.Request{Method: http.MethodGet, Path: "/links", Query: query})
		if err != nil {
			return err
		}
		for _, l := range page.Links {
			if more, err := visit(l); !more || err != nil {
				return err
			}
		}
		if page.NextCursor == "" {
			return nil
		}
		query.Set("cursor", page.NextCursor)
	}
}

// linkRequest is a call on the link that an argument names, as a code or as a short URL.
func (s *session) linkRequest(method, arg, below string) (api.Request, error) {
	path := strings.TrimSpace(arg)
	if _, rest, found := strings.Cut(path, "://"); found {
		_, path, _ = strings.Cut(rest, "/")
	}
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	path = strings.TrimRight(path, "/")
	code, _, ok := link.SplitVisit([]byte("/" + path[strings.LastIndexByte(path, '/')+1:]))
	if !ok {
		return api.Request{}, fmt.Errorf("%.100q is neither a code nor a short URL", arg)
	}
	return api.LinkRequest(method, "", string(code), below), nil
}
