package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"stride/loadtest"
)

// startServer serves a shortener whose codes are the last segments of their targets.
func startServer(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{code}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://example.com/strideload/"+r.PathValue("code"), http.StatusFound)
	})
	mux.HandleFunc("POST /api/v1/links:batch", func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Links []loadtest.Link }
		if r.Header.Get("Authorization") != "Bearer key" || json.NewDecoder(r.Body).Decode(&batch) != nil || len(batch.Links) > 1000 {
			http.Error(w, `{"detail":"unknown key"}`, http.StatusUnauthorized)
			return
		}
		var results []string
		for _, l := range batch.Links {
			results = append(results, fmt.Sprintf(`{"status":201,"link":{"code":%q,"url":%q}}`, path.Base(l.URL), l.URL))
		}
		fmt.Fprintf(w, `{"results":[%s]}`, strings.Join(results, ","))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func linksFile(t *testing.T, lines ...string) string {
	name := filepath.Join(t.TempDir(), "links.jsonl")
	if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func strideload(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = run(t.Context(), append([]string{"-rate=400", "-duration=125ms", "-connections=2", "-zipf=0"}, args...), &out, &errs)
	return status, out.String(), errs.String()
}

func TestVisitsPlainLinks(t *testing.T) {
	server := startServer(t)
	file := linksFile(t, `{"code":"a","url":"https://example.com/strideload/a"}`, "",
		`{"code":"b","url":"https://example.com/x","disabled":true}`, `{"code":"c","url":"https://example.com/x","max_clicks":5}`)
	for _, source := range [][]string{{"-links", file}, {"-new-links=1500", "-server", server, "-api-key=key"}} {
		status, stdout, stderr := strideload(t, append(source, "-target", server, "-json")...)
		var r loadtest.Result
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || r.Hits.Requests != 50 || r.All.Errors != 0 || (status == exitOK) != r.KeptRate {
			t.Errorf("%v: status %d, %v\n%s%s", source, status, err, stdout, stderr)
		}
	}
}

func TestAWrongLocationFailsTheRun(t *testing.T) {
	status, stdout, _ := strideload(t, "-target", startServer(t), "-links", linksFile(t, `{"code":"a","url":"https://example.com/x"}`))
	if status != exitFailed || !strings.Contains(stdout, "50 × wrong Location") {
		t.Errorf("status %d\n%s", status, stdout)
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	server := startServer(t)
	for want, args := range map[string][]string{
		"give -target":    {},
		"either -links":   {"-target", server},
		"line 1":          {"-target", server, "-links", linksFile(t, "code,url")},
		"no plain link":   {"-target", server, "-links", linksFile(t)},
		"needs -server":   {"-target", server, "-new-links=1"},
		"unknown key":     {"-target", server, "-new-links=1", "-server", server, "-api-key=other"},
		"nothing to send": {"-hits=0"},
		"-help":           {"-rat=1"},
	} {
		status, _, stderr := strideload(t, args...)
		if status != exitUnusable || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%v: status %d, %q; want %q", args, status, stderr, want)
		}
	}
}
