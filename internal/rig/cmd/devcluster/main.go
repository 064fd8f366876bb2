// Command devcluster runs Stride in its distributed form on loopback, in the
// foreground: one real Kafka broker, two controls and two edges.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"stride/internal/rig/broker"
	"stride/internal/rig/node"
)

type settings struct {
	binary, dir     string
	port, kafkaPort int
}

func main() {
	var s settings
	flag.StringVar(&s.binary, "bin", "bin/stride", "the stride binary")
	flag.StringVar(&s.dir, "dir", ".cluster", "where the broker and the nodes keep their data")
	flag.IntVar(&s.port, "port", 8080, "the first edge's port; the others are up to 13 above it")
	flag.IntVar(&s.kafkaPort, "kafka-port", 9092, "the broker's port")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, s); err != nil {
		fmt.Fprintln(os.Stderr, "devcluster:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	if _, err := os.Stat(s.binary); err != nil {
		return fmt.Errorf("run make build first: %w", err)
	}
	key, err := rootKey(s.dir)
	if err != nil {
		return err
	}
	fmt.Println("Starting Kafka, two controls and two edges. The first run fetches Kafka with Maven.")
	kafka, err := broker.Start(ctx, broker.Options{Dir: filepath.Join(s.dir, "kafka"), Port: s.kafkaPort})
	if err != nil {
		return err
	}
	defer kafka.Close()
	defer kafka.Stop(0)

	var nodes []*node.Node
	for _, config := range s.plan() {
		config.Binary, config.Brokers, config.Key = s.binary, kafka.Brokers(), key
		n, err := node.Start(ctx, config)
		if err != nil {
			return errors.Join(err, stopAll(nodes))
		}
		nodes = append(nodes, n)
	}
	greet(s, kafka, nodes)
	return stopAll(watch(ctx, kafka, nodes))
}

// plan lists the nodes, controls first because they create the topic.
func (s settings) plan() []node.Config {
	var controls, edges []node.Config
	for i := range 2 {
		base, number := s.port+10*i, strconv.Itoa(i)
		controls = append(controls, node.Config{
			Role:  "control",
			Dir:   filepath.Join(s.dir, "control"+number),
			Ports: node.Ports{Admin: base + 1, Ops: base + 2},
			Args:  []string{"--issuer", number, "--issuers", "2", "--base-url", fmt.Sprintf("http://127.0.0.1:%d", s.port)},
		})
		edges = append(edges, node.Config{
			Role:  "edge",
			Dir:   filepath.Join(s.dir, "edge"+number),
			Ports: node.Ports{Public: base, Ops: base + 3},
		})
	}
	return slices.Concat(controls, edges)
}

func greet(s settings, kafka *broker.Cluster, nodes []*node.Node) {
	fmt.Printf("\n  %-9s %-22s  pid %d\n", "kafka", kafka.Brokers(), kafka.PID(0))
	for _, n := range nodes {
		fmt.Printf("  %-9s %-22s  pid %-8d %s/status\n", filepath.Base(n.Dir), cmp.Or(n.Public, n.Admin), n.PID(), n.Ops)
	}
	fmt.Printf(`
The API key is %[1]s. Make a link, then ask the other edge for it:

  %[2]s shorten --server %[3]s --api-key %[1]s https://example.com/
  curl -i %[4]s/0

The data is kept in %[5]s. Ctrl-C stops everything.
`, nodes[0].Key, s.binary, nodes[0].Admin, nodes[len(nodes)-1].Public, s.dir)
}

// watch reports each process that exits and leaves the rest running, so that
// failures can be tried by hand. When ctx ends it returns the surviving nodes.
func watch(ctx context.Context, kafka *broker.Cluster, nodes []*node.Node) []*node.Node {
	survivors := slices.Clone(nodes)
	var watchers sync.WaitGroup
	for i, n := range nodes {
		watchers.Go(func() {
			if err := n.Wait(ctx); ctx.Err() == nil {
				fmt.Fprintf(os.Stderr, "%s has gone: %v\n", filepath.Base(n.Dir), cmp.Or(err, errors.New("it stopped cleanly")))
				survivors[i] = nil
			}
		})
	}
	select {
	case <-kafka.Done(0):
		fmt.Fprintln(os.Stderr, "kafka has gone")
	case <-ctx.Done():
	}
	<-ctx.Done()
	watchers.Wait()
	return slices.DeleteFunc(survivors, func(n *node.Node) bool { return n == nil })
}

func stopAll(nodes []*node.Node) error {
	errs := make([]error, len(nodes))
	var stoppers sync.WaitGroup
	for i, n := range nodes {
		stoppers.Go(func() {
			errs[i] = n.Stop()
			n.Close()
		})
	}
	stoppers.Wait()
	return errors.Join(errs...)
}
