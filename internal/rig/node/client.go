package node

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
)

const linksPath = "/api/v1/links"

// Client calls the admin API, and is safe for concurrent use. A refusal is a
// *Problem; any other error means that no usable answer came.
type Client struct {
	URL       string // the admin port's base URL
	Key       string // no Authorization header if empty
	Transport http.RoundTripper
}

// Create makes a link, or finds that it exists; see Link.Status.
func (c *Client) Create(ctx context.Context, link NewLink) (Link, error) {
	var created Link
	status, err := c.Do(ctx, http.MethodPost, linksPath, link, &created)
	created.Status = status
	return created, err
}

// Batch makes up to 1,000 links, and returns their results in order.
func (c *Client) Batch(ctx context.Context, links []NewLink) ([]Result, error) {
	request := struct {
		Links []NewLink `json:"links"`
	}{links}
	var answer struct {
		Results []Result `json:"results"`
	}
	_, err := c.Do(ctx, http.MethodPost, linksPath+":batch", request, &answer)
	return answer.Results, err
}

// Get returns the link with a code.
func (c *Client) Get(ctx context.Context, code string) (Link, error) {
	var link Link
	_, err := c.Do(ctx, http.MethodGet, linkPath(code), nil, &link)
	return link, err
}

// Lookup returns every link to a target, from all pages.
func (c *Client) Lookup(ctx context.Context, target string) ([]Link, error) {
	var links []Link
	query := url.Values{"url": {target}}
	for {
		var page struct {
			Links []Link `json:"links"`
			Next  string `json:"next_cursor"`
		}
		if _, err := c.Do(ctx, http.MethodGet, linksPath+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		links = append(links, page.Links...)
		if page.Next == "" {
			return links, nil
		}
		if page.Next == query.Get("cursor") {
			return nil, fmt.Errorf("look up %s: the cursor %q does not advance", target, page.Next)
		}
		query.Set("cursor", page.Next)
	}
}

// Edit changes a link and returns its new version.
func (c *Client) Edit(ctx context.Context, code string, change Change) (Link, error) {
	header := http.Header{}
	if change.IfMatch != "" {
		header.Set("If-Match", change.IfMatch)
	}
	var link Link
	_, err := c.do(ctx, http.MethodPatch, linkPath(code), header, change, &link)
	return link, err
}

// Delete deletes a link.
func (c *Client) Delete(ctx context.Context, code string) error {
	_, err := c.Do(ctx, http.MethodDelete, linkPath(code), nil, nil)
	return err
}

// History returns a link's versions, oldest first.
func (c *Client) History(ctx context.Context, code string) ([]Version, error) {
	var answer struct {
		Versions []Version `json:"versions"`
	}
	_, err := c.Do(ctx, http.MethodGet, linkPath(code)+"/history", nil, &answer)
	return answer.Versions, err
}

// Do sends any request, to a path such as "/api/v1/links". The body is sent as
// JSON, or as it is if it is a []byte; a 2xx answer is decoded into result.
// Either may be nil.
func (c *Client) Do(ctx context.Context, method, path string, body, result any) (status int, err error) {
	return c.do(ctx, method, path, nil, body, result)
}

func (c *Client) do(ctx context.Context, method, path string, header http.Header, body, result any) (int, error) {
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return 0, err
	}
	maps.Copy(request.Header, header)
	client := http.Client{
		Transport:     c.Transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if err := decode(response, result); err != nil {
		return response.StatusCode, fmt.Errorf("%s %s: %w", method, path, err)
	}
	return response.StatusCode, nil
}

func (c *Client) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	payload, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	return request, nil
}

func decode(response *http.Response, result any) error {
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		problem := &Problem{}
		if json.Unmarshal(answer, problem) != nil {
			problem.Detail = string(answer)
		}
		problem.Status = response.StatusCode
		return problem
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

func linkPath(code string) string { return linksPath + "/" + url.PathEscape(code) }
