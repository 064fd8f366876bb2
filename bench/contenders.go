package main

import (
	"context"
	"errors"
	"math/rand/v2"

	"stride/bench/internal/peer"
	"stride/internal/rig/node"
	"stride/loadtest"
)

const (
	hotLinks    = 20_000
	countingOff = "Stride, not counting clicks"
)

// A variant is one way of running Stride in the hot row. Each has its own topic
// and edge.
type variant struct {
	name     string // starts with "Stride"
	edgeArgs []string
	// setUp, if set, prepares the deployment through the admin API, after the
	// links are created and before the edge starts.
	setUp func(context.Context, *node.Client) error
}

// variants lists the Stride contenders. The first is the headline: the targets
// and the other rows are about it, and each further one is compared with it.
func (l *lab) variants() []variant {
	variants := []variant{{name: "Stride"}, {name: countingOff, edgeArgs: []string{"--count-clicks=false"}}}
	if l.blocks {
		variants = append(variants, variant{name: "Stride, " + count(manyBlocks) + " blocks", setUp: addBlocks})
	}
	return variants
}

// A hotSet is a real edge that follows Kafka, with the hot links in memory.
type hotSet struct {
	*server
	corpus *corpus
	edge   *node.Node
}

func (l *lab) headline(ctx context.Context) (_ *hotSet, err error) {
	if l.hot == nil {
		l.hot, err = l.startVariant(ctx, l.variants()[0])
	}
	return l.hot, err
}

func (l *lab) startVariant(ctx context.Context, v variant) (*hotSet, error) {
	var links []loadtest.Link
	c, err := l.newCorpus(ctx, func(c *corpus, api *node.Client) (err error) {
		if links, err = l.createHotLinks(ctx, c, api); err != nil || v.setUp == nil {
			return err
		}
		return v.setUp(ctx, api)
	})
	if err != nil {
		return nil, err
	}
	edge, err := l.startStride(ctx, l.cores.Server, node.Config{Role: "edge", Topic: c.topic, Args: v.edgeArgs})
	if err != nil {
		return nil, err
	}
	s := strideServer(v.name, edge, links)
	if err := s.verify(ctx); err != nil {
		return nil, err
	}
	return &hotSet{s, c, edge}, nil
}

// createHotLinks creates counted links until enough of them fit every peer.
func (l *lab) createHotLinks(ctx context.Context, c *corpus, api *node.Client) ([]loadtest.Link, error) {
	var links []loadtest.Link
	for len(links) < hotLinks {
		had := len(c.entries)
		if had > 10*hotLinks {
			return nil, errors.New("too few of the URLs can be written in nginx's map: check -urls")
		}
		if err := l.grow(ctx, c, api, had+4*batchSize); err != nil {
			return nil, err
		}
		for _, e := range c.entries[had:] {
			if link := l.link(e); peer.Fits(link) {
				links = append(links, link)
			}
		}
	}
	links = links[:hotLinks]
	rand.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	return links, nil
}

// strideAndNginx returns the pair that several rows compare.
func (l *lab) strideAndNginx(ctx context.Context) (*hotSet, *server, error) {
	hot, err := l.headline(ctx)
	if err == nil && l.nginx == nil {
		l.nginx, err = l.startProxy(ctx, "nginx", peer.Nginx, hot.links)
	}
	return hot, l.nginx, err
}

type proxyConfigurer func(dir, addr string, links []loadtest.Link) ([]string, error)

func (l *lab) startProxy(ctx context.Context, name string, configure proxyConfigurer, links []loadtest.Link) (*server, error) {
	s, err := l.startPeer(ctx, name, func(dir, addr string) ([]string, error) { return configure(dir, addr, links) })
	if err != nil {
		return nil, err
	}
	s.links = links
	if err := s.verify(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (l *lab) startConstant(ctx context.Context, links []loadtest.Link) (*server, error) {
	s, err := l.startPeer(ctx, "fasthttp, constant answer", func(_, addr string) ([]string, error) {
		return goPeer("fasthttp", addr, links[0].URL)
	})
	if err != nil {
		return nil, err
	}
	s.links = links
	v := newVisitor(s.addr)
	defer v.close()
	return s, v.expect(links[0])
}

// startRedisDesign starts Redis and the server before it, both on the one core.
func (l *lab) startRedisDesign(ctx context.Context, durable bool, links []loadtest.Link) (*server, error) {
	redis, err := l.startPeer(ctx, "Redis", func(dir, addr string) ([]string, error) {
		return peer.RedisCommand(dir, addr, durable), nil
	})
	if err != nil {
		return nil, err
	}
	if err := peer.FillRedis(ctx, redis.addr, links); err != nil {
		return nil, err
	}
	s, err := l.startPeer(ctx, "net/http over Redis", func(_, addr string) ([]string, error) {
		return goPeer("redis", addr, redis.addr)
	})
	if err != nil {
		return nil, err
	}
	s.links, s.pids = links, append(s.pids, redis.pids...)
	return s, s.verify(ctx)
}
