package link

import (
	"strings"
	"testing"
)

func TestParseTarget(t *testing.T) {
	long := "https://example.com/?q=" + strings.Repeat("x", 5000)
	for input, want := range map[string]string{
		"https://example.com/a%20b":                "",
		"https://example.com/o/img%2F1.png":        "",
		"https://example.com/?a+b":                 "",
		"https://example.com/?flag#top":            "",
		"https://example.com/play?#code/AbC":       "",
		"https://example.inc/":                     "",
		"mailto:team@example.com?subject=Hi%20all": "",
		"myapp://open?id=1":                        "",
		long:                                       "",
		"https://bücher.example/":                  "https://xn--bcher-kva.example/",
		"example.com/page":                         "https://example.com/page",
		" \thttps://example.com/page\u00a0\r\n":    "https://example.com/page",
		"example.com:8080/page":                    "https://example.com:8080/page",
		"example.com/a?next=http://b.example":      "https://example.com/a?next=http://b.example",
		"//example.com":                            "https://example.com/",
		"localhost:3000":                           "https://localhost:3000/",
		"HTTP://Example.COM:80/a/../b c\\d":        "http://example.com/b%20c/d",
	} {
		if want == "" {
			want = input
		}
		if got, err := ParseTarget(input, []string{"mailto", "myapp"}); err != nil || got != want {
			t.Errorf("ParseTarget(%.60q) = %.60q, %v", input, got, err)
		}
	}
}

func TestRefusedTargetsNameTheCause(t *testing.T) {
	for input, cause := range map[string]string{
		"":                             "empty",
		"JavaScript:alert(1)":          "never",
		"data:text/html,x":             "never",
		"file:///etc/hosts":            "never",
		"vbscript:x":                   "never",
		"java\tscript:alert(1)":        "control character",
		"https://example.com/a\r\nb:c": "line break",
		"https://example.com/\xe9":     "UTF-8",
		"mailto:team@example.com":      "--allow-schemes",
		"team@example.com":             "not a URL",
		"/page":                        "not a URL",
		"hello":                        "not a URL",
		"3.14":                         "not a URL",
		"https://":                     "host",
		"https://example.com:99999/":   "port",
		"https://example.com/" + strings.Repeat("x", MaxTargetBytes):   "limit",
		"https://example.com/" + strings.Repeat("é", MaxTargetBytes/4): "limit",
	} {
		_, err := ParseTarget(input, []string{"javascript", "data", "file", "vbscript"})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("ParseTarget(%.40q): %v; want %q", input, err, cause)
		}
	}
}

func TestTargetHost(t *testing.T) {
	for target, want := range map[string]string{
		"https://a.example/x:1":           "a.example ",
		"https://u:p@a.example.:8443/?@x": "a.example 8443",
		"http://[::1]/":                   "[::1] ",
		"http://[::1]:81/":                "[::1] 81",
		"mailto:a@b.example":              " ",
	} {
		if host, port := TargetHost(target); host+" "+port != want {
			t.Errorf("TargetHost(%q) = %q, %q", target, host, port)
		}
	}
}
