// Package shard lets an edge that holds some partitions answer for all. It asks a peer for the
// stored value of a link and decides the answer itself, so the visitor's details stay here, and
// nothing is ever passed on a second time.
package shard

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"stride/link"
)

// Map says which shard an edge is, and where the others are.
type Map struct {
	Shard, Shards int
	Peers         []Peer
}

// Peer is the public port of another edge.
type Peer struct {
	Shard int
	URL   *url.URL
}

// Owner returns the shard that a partition belongs to.
func (m Map) Owner(partition int) int { return partition % m.Shards }

// Wants reports whether a partition belongs to this shard.
func (m Map) Wants(partition, _ int) bool { return m.Owner(partition) == m.Shard }

// Parse checks the flags. Each peer is written SHARD=URL.
func Parse(shard, shards int, peers []string) (Map, error) {
	m := Map{Shard: shard, Shards: shards}
	if shards < 1 || shards > link.MaxPartitions {
		return m, fmt.Errorf("--shards must be from 1 to %d", link.MaxPartitions)
	}
	if shard < 0 || shard >= shards {
		return m, fmt.Errorf("--shard %d must be below --shards %d: shards are numbered from 0", shard, shards)
	}
	for _, text := range peers {
		number, address, _ := strings.Cut(strings.TrimSpace(text), "=")
		owner, numberErr := strconv.Atoi(number)
		u, err := url.Parse(strings.TrimRight(address, "/"))
		if numberErr != nil || err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RequestURI() != "/" {
			return m, fmt.Errorf("%q in --peers is not SHARD=URL, as in 1=http://edge-b:8080", text)
		}
		if owner < 0 || owner >= shards {
			return m, fmt.Errorf("%q in --peers names a shard outside --shards %d", text, shards)
		}
		m.Peers = append(m.Peers, Peer{owner, u})
	}
	return m, nil
}

// Unlisted returns the other shards that no peer is listed for.
func (m Map) Unlisted() (shards []int) {
	listed := map[int]bool{m.Shard: true}
	for _, peer := range m.Peers {
		listed[peer.Shard] = true
	}
	for shard := range m.Shards {
		if !listed[shard] {
			shards = append(shards, shard)
		}
	}
	return shards
}
