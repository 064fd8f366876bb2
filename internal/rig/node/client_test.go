package node_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"stride/internal/rig/node"
)

type answer struct {
	status int
	body   string
}

// scripted returns a client of a server that knows only the given requests.
func scripted(t *testing.T, script map[string]answer) *node.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprintf("%s %s %s%s", r.Method, r.RequestURI, r.Header.Get("If-Match"), body)
		a, known := script[request]
		if !known || r.Header.Get("Authorization") != "Bearer k" {
			t.Errorf("unexpected request %q, authorized by %q", request, r.Header.Get("Authorization"))
			a.status = http.StatusTeapot
		}
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	}))
	t.Cleanup(server.Close)
	return &node.Client{URL: server.URL, Key: "k"}
}

func TestClientWrites(t *testing.T) {
	api := scripted(t, map[string]answer{
		`POST /api/v1/links {"url":"u"}`:                               {201, `{"code":"0","url":"u"}`},
		`POST /api/v1/links {"url":"u","code":"x"}`:                    {409, `{"type":"code-taken","detail":"x is taken"}`},
		`POST /api/v1/links:batch {"links":[{"url":"u"},{"url":"!"}]}`: {200, `{"results":[{"status":200,"link":{"code":"0"}},{"status":422,"error":{"type":"bad"}}]}`},
		`PATCH /api/v1/links/0 "1"{"url":"v"}`:                         {200, `{"version":2}`},
		`DELETE /api/v1/links/%C3%A9 `:                                 {204, ``},
	})
	ctx := t.Context()
	if link, err := api.Create(ctx, node.NewLink{URL: "u"}); err != nil || link.Code != "0" || link.Status != 201 {
		t.Errorf("create: %+v, %v", link, err)
	}
	_, err := api.Create(ctx, node.NewLink{URL: "u", Code: "x"})
	if p, ok := errors.AsType[*node.Problem](err); !ok || *p != (node.Problem{Status: 409, Type: "code-taken", Detail: "x is taken"}) {
		t.Errorf("a taken code: %v", err)
	}
	results, err := api.Batch(ctx, []node.NewLink{{URL: "u"}, {URL: "!"}})
	if err != nil || len(results) != 2 || results[0].Link.Code != "0" || results[1].Error.Type != "bad" {
		t.Errorf("batch: %+v, %v", results, err)
	}
	if link, err := api.Edit(ctx, "0", node.Change{URL: "v", IfMatch: `"1"`}); err != nil || link.Version != 2 {
		t.Errorf("edit: %+v, %v", link, err)
	}
	if err := api.Delete(ctx, "é"); err != nil {
		t.Errorf("delete: %v", err)
	}
}

func TestClientReads(t *testing.T) {
	api := scripted(t, map[string]answer{
		`GET /api/v1/links/0 `:                  {502, `not JSON`},
		`GET /api/v1/links/0/history `:          {200, `{"versions":[{"url":"u"},{"deleted":true}]}`},
		`GET /api/v1/links?url=a%26b `:          {200, `{"links":[{"code":"0"}],"next_cursor":"c"}`},
		`GET /api/v1/links?cursor=c&url=a%26b `: {200, `{"links":[{"code":"1"}]}`},
	})
	ctx := t.Context()
	if _, err := api.Get(ctx, "0"); node.StatusOf(err) != 502 {
		t.Errorf("get: %v", err)
	}
	if versions, err := api.History(ctx, "0"); err != nil || len(versions) != 2 || versions[0].URL != "u" || !versions[1].Deleted {
		t.Errorf("history: %+v, %v", versions, err)
	}
	if links, err := api.Lookup(ctx, "a&b"); err != nil || len(links) != 2 || links[1].Code != "1" {
		t.Errorf("lookup: %+v, %v", links, err)
	}
}
