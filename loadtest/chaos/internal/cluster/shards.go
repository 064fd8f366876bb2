package cluster

import (
	"fmt"
	"strings"
)

// share is an edge's place in a sharded cluster.
type share struct {
	shard, shards int
	listen        string // known before the edge starts, since its peers must be told
	peers         string
}

func (s *share) args() []string {
	if s == nil {
		return nil
	}
	return []string{fmt.Sprint("--shard=", s.shard), fmt.Sprint("--shards=", s.shards), "--listen=" + s.listen, "--peers=" + s.peers}
}

// divide replaces the edges with one for each shard, and a second for shard 0.
func (c *Cluster) divide(shards int) error {
	c.Edges = nil
	var peers []string
	for i := range shards + 1 {
		listen, err := c.ports.Reserve(0)
		if err != nil {
			return err
		}
		s := &share{shard: i % shards, shards: shards, listen: listen}
		c.Edges = append(c.Edges, &Member{Name: fmt.Sprint("edge", i), role: "edge", share: s})
		peers = append(peers, fmt.Sprintf("%d=http://%s", s.shard, listen))
	}
	for _, m := range c.Edges {
		m.share.peers = strings.Join(peers, ",")
	}
	return nil
}

// Shares returns, by name, the partitions whose links each sharded edge must store.
func (c *Cluster) Shares() map[string][]int {
	shares := map[string][]int{}
	for _, m := range c.Edges {
		if s := m.share; s != nil {
			for partition := s.shard; partition < Partitions; partition += s.shards {
				shares[m.Name] = append(shares[m.Name], partition)
			}
		}
	}
	return shares
}
