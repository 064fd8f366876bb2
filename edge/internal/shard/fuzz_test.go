package shard

import (
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add(0, 3, "1=http://a.example:8080, 2=https://b.example/")
	f.Add(1, 2, "0=http://a.example/path")
	f.Add(1, 2, "2=http://a.example")
	f.Add(0, 0, "=\n")
	f.Fuzz(func(t *testing.T, shard, shards int, peers string) {
		texts := strings.Split(peers, ",")
		m, err := Parse(shard, shards, texts)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, "--") || strings.Contains(text, "\n") {
				t.Fatalf("%q is not one line that names a flag", text)
			}
			return
		}
		covered := map[int]bool{shard: true}
		for _, p := range m.Peers {
			covered[p.Shard] = true
			if p.Shard < 0 || p.Shard >= shards || p.URL.Host == "" || p.URL.RawQuery != "" || len(p.URL.Path) > 1 {
				t.Fatalf("accepted the peer %d=%v", p.Shard, p.URL)
			}
		}
		if len(m.Peers) != len(texts) || len(covered)+len(m.Unlisted()) != shards || !m.Wants(shard, shards) {
			t.Fatalf("%+v does not account for every peer and shard", m)
		}
	})
}
