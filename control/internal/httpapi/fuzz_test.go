package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"stride/internal/api"
)

// depthOf measures valid JSON by its tokens.
func depthOf(data []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for depth := 0; ; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
}

// checkUnmarshal holds unmarshal to the standard library's reading of the same bytes.
func checkUnmarshal[T api.NewLink | api.Patch | api.Batch](t *testing.T, data []byte) {
	var got, want T
	if err := unmarshal(data, &got); err != nil {
		if text := err.Error(); len(text) > 1000 || strings.ContainsAny(text, "\r\n") {
			t.Fatalf("%q: the error is not one short line: %q", data, text)
		}
		return
	}
	err := json.Unmarshal(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))), &want)
	if err != nil || !utf8.Valid(data) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q is read as %+v, want %+v, %v", data, got, want, err)
	}
	again, _ := json.Marshal(got)
	if err := unmarshal(again, new(T)); err != nil {
		t.Fatalf("%s is refused: %v", again, err)
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{
		`{"url":"https://example.com/","code":"café","reuse":false,"unlisted":true,"idempotency_key":"k"}`,
		`{"links":[{"url":"a"},{"url":"b\"\\","reason":"[[[[[[[[[[[[[[[[[[[["}]}`, "\ufeff{\"url\":null}\r\n",
		`{"url":1}`, `{"ur\nl":""}`, `{} {}`, `{"url":"`, "{\"url\":\"\xff\"}", "", "null",
		strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkUnmarshal[api.NewLink](t, data)
		checkUnmarshal[api.Patch](t, data)
		checkUnmarshal[api.Batch](t, data)
		if json.Valid(data) && len(data) < maxValues {
			if err := checkShape(data); (err != nil) != (depthOf(data) > maxDepth) {
				t.Fatalf("%q is %d deep: %v", data, depthOf(data), err)
			}
		}
	})
}

func FuzzIfMatch(f *testing.F) {
	for _, seed := range []string{"", "*", `"1"`, `W/"2", "3"`, "4", `"*"`, `"-1"`, `"1e3"`, `"18446744073709551616"`, ",", " "} {
		f.Add(seed, uint64(7))
	}
	versions := func(header string) []uint64 { return (&ChangeParams{IfMatch: header}).revision("").IfVersion }
	f.Fuzz(func(t *testing.T, header string, version uint64) {
		got := versions(header)
		if (got == nil) != (header == "" || header == "*") {
			t.Fatalf("%q gives %#v; only no header and * may lift the condition", header, got)
		}
		for _, named := range got {
			if !strings.Contains(header, strconv.FormatUint(named, 10)) {
				t.Fatalf("%q does not name version %d", header, named)
			}
		}
		for _, format := range []string{`%s, "%d"`, `%s,W/"%d"`} {
			if longer := fmt.Sprintf(format, header, version); !slices.Equal(versions(longer), append(slices.Clone(got), version)) {
				t.Fatalf("%q gives %v", longer, versions(longer))
			}
		}
	})
}
