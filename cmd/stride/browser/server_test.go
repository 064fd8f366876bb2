package browser_test

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/utils"

	"stride/internal/rig/node"
)

const (
	pageA   = "https://example.com/a"
	pageB   = "https://example.com/b"
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
)

// call sends JSON to the API with the root key, behind the page's back.
func (b *tab) call(method, path, body string) {
	b.t.Helper()
	_, err := b.server.API().Do(b.t.Context(), method, "/api/v1"+path, []byte(body), nil)
	must(b.t, err)
}

func (b *tab) create(links ...node.NewLink) {
	b.t.Helper()
	for _, link := range links {
		_, err := b.server.API().Create(b.t.Context(), link)
		must(b.t, err)
	}
}

func (b *tab) link(code string) node.Link {
	b.t.Helper()
	link, err := b.server.API().Get(b.t.Context(), code)
	must(b.t, err)
	return link
}

func (b *tab) addKey(scope string) string {
	b.t.Helper()
	var made struct{ Key string }
	_, err := b.server.API().Do(b.t.Context(), "POST", "/api/v1/keys", []byte(`{"name":"`+scope+`-key","scopes":["`+scope+`"]}`), &made)
	must(b.t, err)
	return made.Key
}

// visit asks for a short link, and does not follow it. Headers come as name, value, name, value.
func (b *tab) visit(code string, headers ...string) (status int, location string) {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), "GET", b.server.Public+"/"+url.PathEscape(code), nil)
	must(b.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := b.server.API().Transport.RoundTrip(request)
	must(b.t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

// answers checks what a visitor gets.
func (b *tab) answers(code string, status int, location string, headers ...string) {
	b.t.Helper()
	if gotStatus, gotLocation := b.visit(code, headers...); gotStatus != status || gotLocation != location {
		b.t.Errorf("a visit to %s got %d %s, want %d %s", code, gotStatus, gotLocation, status, location)
	}
}

func (b *tab) awaitClicks(want int) {
	b.t.Helper()
	eventually(b.t, "the clicks to be counted", func() bool {
		var stats struct{ Clicks int }
		_, err := b.server.API().Do(b.t.Context(), "GET", "/api/v1/stats", nil, &stats)
		must(b.t, err)
		return stats.Clicks == want
	})
}

func often() utils.Sleeper {
	return utils.BackoffSleeper(10*time.Millisecond, 50*time.Millisecond, nil)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := utils.Retry(ctx, often(), func() (bool, error) { return done(), nil }); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
