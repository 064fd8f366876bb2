package control_test

import (
	"fmt"
	"strings"
	"testing"

	"stride/internal/api"
)

func TestEdit(t *testing.T) {
	a, b := pair(t)
	first := a.create(api.NewLink{URL: pageA}).link(201)
	got := b.edit("0", "example.com/b")
	l := got.link(200)
	if l.URL != pageB || l.Version != 2 || l.CreatedAt != first.CreatedAt || got.Header().Get("ETag") != `"2"` {
		t.Errorf("got %+v with headers %v", l, got.Header())
	}
	equal(t, a.edit("0", pageB).link(200), l)
	equal(t, a.call("PATCH", "/links/0", "{}").link(200), l)
	a.edit("0", "data:,x").refused(api.InvalidURL, "never accepted")
	a.edit("missing", pageB).refused(api.NotFound, "missing")
	a.lists("url="+pageA, "")
	a.lists("url="+pageB, "0")
}

func TestIfMatch(t *testing.T) {
	n := single(t)
	for header, status := range map[string]int{`"1"`: 200, `W/"1"`: 200, `"7", "1"`: 200, `*`: 200, `"2"`: 412, `"0"`: 412, `junk`: 412} {
		code := n.create(fresh(pageA)).link(201).Code
		n.edit(code, pageB, "If-Match", header).is(status)
		equal(t, n.get("/links/"+code).link(200).URL == pageB, status == 200)
	}
	n.call("DELETE", "/links/0", "", "If-Match", `"9"`).refused(api.VersionMismatch, "read it again")
	n.get("/links/0").is(200)
}

func TestOvertakenEdit(t *testing.T) {
	a, b := pair(t)
	a.create(api.NewLink{URL: pageA}).is(201)
	a.overtaken(func() answer { return b.edit("0", pageB) }, 200)
	a.edit("0", pageA+"2", "If-Match", `"1"`).refused(api.VersionMismatch, "version 2")
	a.overtaken(func() answer { return b.edit("0", pageB+"3") }, 200)
	equal(t, a.edit("0", pageA+"4").link(200).Version, 4)
	a.overtaken(func() answer { return b.delete("0") }, 204)
	a.edit("0", pageA).refused(api.Gone, "deleted")
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	a, b := pair(t)
	a.create(api.NewLink{URL: pageA}).is(201)
	answers := together(16, func(i int) answer { return []*node{a, b}[i%2].edit("0", fmt.Sprint(pageB, i)) })
	versions := b.history("0")
	equal(t, len(versions), 17)
	for i, got := range answers {
		equal(t, versions[got.link(200).Version-1].URL, fmt.Sprint(pageB, i))
	}
}

func TestDeleteAndErase(t *testing.T) {
	a, b := pair(t)
	a.create(api.NewLink{URL: pageA, Reason: "private"}).is(201)
	a.delete("missing").refused(api.NotFound, "missing")
	a.delete("0").is(204)
	b.delete("0").is(204)
	b.get("/links/0").refused(api.Gone, "deleted")
	b.lists("", "")
	b.lists("url="+pageA, "")
	equal(t, len(b.history("0")), 2)
	equal(t, b.history("0")[0].URL, pageA)

	a.delete("0?erase=true&reason=asked").is(204)
	b.delete("0?erase=true").is(204)
	for _, n := range []*node{a, b, start(t, a.log.Log, 0, 2)} {
		n.get("/links/0").refused(api.Gone, "deleted")
		versions := n.history("0")
		equal(t, len(versions), 3)
		equal(t, versions[2].Reason, "asked")
		if text := fmt.Sprint(versions); !versions[0].Erased || strings.Contains(text, pageA) || strings.Contains(text, "private") {
			t.Errorf("the history after an erasure is %s", text)
		}
	}
}

func TestHistory(t *testing.T) {
	n := single(t)
	n.create(api.NewLink{URL: pageA, Reason: "launch"}).is(201)
	n.call("PATCH", "/links/0", encode(api.Patch{URL: new(pageB), Reason: "moved"})).is(200)
	n.delete("0").is(204)
	page := decode[api.History](n.get("/links/0/history?limit=2"), 200)
	last := decode[api.History](n.get("/links/0/history?limit=1&cursor="+page.NextCursor), 200)
	equal(t, last.NextCursor, "")
	var got []string
	for _, v := range append(page.Versions, last.Versions...) {
		got = append(got, fmt.Sprintf("%d %s %s %q %t", v.Version, v.URL, v.UpdatedBy, v.Reason, v.Deleted))
	}
	equal(t, strings.Join(got, "; "), `1 `+pageA+` root "launch" false; 2 `+pageB+` root "moved" false; 3 `+pageB+` root "" true`)
}
