package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	Register(mux)
	r, w := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
	r.Header.Set("If-None-Match", etag)
	mux.ServeHTTP(w, r)
	return w
}

func TestThePageIsLockedDown(t *testing.T) {
	header := get("/", "").Header()
	policy := header.Get("Content-Security-Policy")
	for _, want := range []string{"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
		if !strings.Contains(policy, want) {
			t.Errorf("the policy %q lacks %s", policy, want)
		}
	}
	if strings.Contains(policy, "unsafe") || strings.ContainsAny(policy, "*:") {
		t.Errorf("the policy %q allows inline code or another host", policy)
	}
	if got := header.Get("Referrer-Policy"); got != "no-referrer" {
		t.Errorf("Referrer-Policy is %q", got)
	}
}

func TestAFileIsSentAgainOnlyIfItDiffers(t *testing.T) {
	script, page := get("/assets/main.js", "").Header().Get("ETag"), get("/", "").Header().Get("ETag")
	if same, other := get("/assets/main.js", script).Code, get("/assets/main.js", page).Code; same != 304 || other != 200 {
		t.Errorf("got %d with its own ETag and %d with another, want 304 and 200", same, other)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/views", "/assets/none.js", "/web.go"} {
		if status := get(path, "").Code; status != 404 {
			t.Errorf("%s: got %d, want 404", path, status)
		}
	}
}
