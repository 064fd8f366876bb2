package link

import (
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func TestForward(t *testing.T) {
	both := Options{ForwardPath: true, ForwardQuery: true}
	for _, c := range []struct {
		options                   Options
		target, path, query, want string
	}{
		{both, "https://example.com/p?a=1#s", "", "b=2", "https://example.com/p?a=1&b=2#s"},
		{both, "https://example.com/p/?a=1#s", "/x/y%2Fz", "", "https://example.com/p/x/y%2Fz?a=1#s"},
		{both, "https://example.com/p?", "/", "", "https://example.com/p?"},
		{both, "https://example.com/", `/\other.example`, "é", "https://example.com/%5Cother.example?%C3%A9"},
		{both, "https://example.com/p", "/%2E./admin", "", ""},
		{both, "mailto:team@example.com", "/x", "subject=Hi", "mailto:team@example.com?subject=Hi"},
		{Options{ForwardQuery: true}, "https://example.com/p", "/x", "b=2", "https://example.com/p?b=2"},
		{Options{ForwardPath: true}, "https://example.com/p", "/x", "b=2", "https://example.com/p/x"},
	} {
		if got, _ := c.options.Forward(c.target, c.path, c.query); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzForwardingNeverChangesTheHost(f *testing.F) {
	for _, path := range []string{"//other.example", "/@other.example", `/\other.example`, "/\r\nX: y", "/../..", ".other.example"} {
		f.Add("https://example.com", path, path)
		f.Add("myapp://open", path, path)
	}
	f.Fuzz(func(t *testing.T, text, path, query string) {
		target, err := ParseTarget(text, []string{"myapp"})
		if err != nil {
			return
		}
		got, ok := (&Options{ForwardPath: true, ForwardQuery: true}).Forward(target, path, query)
		before, err := whatwg.Parse(target)
		if !ok || err != nil {
			return
		}
		if after, err := whatwg.Parse(got); err != nil || !sendable(got) || after.Host() != before.Host() || after.Scheme() != before.Scheme() {
			t.Fatalf("%q became %q (%v)", target, got, err)
		}
	})
}
