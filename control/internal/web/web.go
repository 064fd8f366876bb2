// Package web serves the web page: static files, embedded as they are, that call the admin API.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed index.html assets
var files embed.FS

// policy allows only the page's own files. Trusted Types, with no policy to make them, turn every
// attempt to parse a string as markup into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Register serves the page at /, and its files below /assets.
func Register(mux *http.ServeMux) {
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error { // embedded files can always be read
		switch {
		case name == "index.html":
			mux.Handle("GET /{$}", serve(name))
		case !entry.IsDir():
			mux.Handle("GET /"+name, serve(name))
		}
		return nil
	})
}

func serve(name string) http.HandlerFunc {
	content, _ := files.ReadFile(name)
	sum := sha256.Sum256(content)
	etag := fmt.Sprintf(`"%x"`, sum[:12])
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType(name))
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // kept, but checked, so that an upgrade shows at once
		header.Set("ETag", etag)
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

// contentType does not ask package mime, whose answers depend on the machine.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "application/octet-stream"
}
