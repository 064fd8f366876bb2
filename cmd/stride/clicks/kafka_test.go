package clicks

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"stride/internal/rig/broker"
	"stride/internal/rig/node"
)

type fleet struct {
	kafka         *broker.Cluster
	topic         string
	control, a, b *node.Node
}

// The tests take turns, as some stop the broker. With -v they log the figures that the docs give.
func TestOnKafka(t *testing.T) {
	kafka := broker.New(t, broker.Options{})
	run := func(name string, test func(*testing.T, *fleet)) {
		t.Run(name, func(t *testing.T) { test(t, &fleet{kafka: kafka, topic: broker.Topic(t)}) })
	}
	run("AMillionVisits", testAMillionVisits)
	run("Outage", testOutage)
	run("MaxClicks", testMaxClicks)
	run("MoveFromServe", testMoveFromServe)
}

func (f *fleet) run(t *testing.T, role string, args ...string) *node.Node {
	return node.Run(t, node.Config{Role: role, Brokers: f.kafka.Brokers(), Topic: f.topic, Args: append(args, small[1])})
}

func (f *fleet) start(t *testing.T, links int) []string {
	f.control = f.run(t, "control", "--kafka-partitions=2")
	codes := create(t, f.control, links)
	f.a, f.b = f.run(t, "edge", "--region=north", small[0]), f.run(t, "edge", "--region=south", small[0])
	return codes
}

func (f *fleet) visitBoth(each int, request func(i int) string) error {
	var group errgroup.Group
	group.Go(func() error { return visit(f.a, each, request) })
	group.Go(func() error { return visit(f.b, each, request) })
	return group.Wait()
}

func testAMillionVisits(t *testing.T, f *fleet) {
	codes := f.start(t, 1000)
	request := func(i int) string {
		if i%10 == 9 {
			return get(codes[i/10%len(codes)], "Twitterbot/1.0", "")
		}
		return get(codes[i/10%len(codes)], firefox, fmt.Sprint("https://site", i%10, ".example/"))
	}
	var load errgroup.Group
	load.Go(func() error { return f.visitBoth(200_000, request) })
	eventually(t, func() error {
		if metric(t, f.a, `stride_edge_clicks_total{outcome="counted"}`) < 50_000 {
			return errors.New("the load has not begun")
		}
		return nil
	})
	f.kafka.Kill(0)
	must(t, load.Wait())
	must(t, f.a.Stop()) // with clicks that Kafka cannot take
	must(t, f.a.Restart(t.Context()))
	load.Go(func() error { return f.visitBoth(100_000, request) })
	must(t, f.kafka.Restart(0))
	must(t, load.Wait())
	awaitStats(t, f.control, "/stats", 600_000)
	must(t, f.visitBoth(100_000, request))
	must(t, f.b.Stop())
	must(t, f.b.Restart(t.Context()))
	must(t, f.visitBoth(100_000, request))

	all, took := awaitStats(t, f.control, "/stats?top=1000", 1_000_000)
	t.Logf("the last visit showed after %v", took)
	if all.Bots != 100_000 || all.Dropped != 0 || len(all.Top) != 1000 || all.Top[0].Clicks != 900 || all.Top[999].Clicks != 900 ||
		!reflect.DeepEqual(all.Regions, []line{{"north", 450_000}, {"south", 450_000}}) || len(all.Referrers) != 9 || all.Referrers[0].Clicks != 100_000 {
		t.Errorf("got %.1000s", fmt.Sprintf("%+v", all))
	}
	if _, err := os.Stat(filepath.Join(f.a.Dir, "unsent-clicks.jsonl")); err == nil {
		t.Error("the edge keeps clicks that it has sent")
	}
	f.control.Kill()
	must(t, f.control.Restart(t.Context()))
	for _, control := range []*node.Node{f.control, f.run(t, "control", "--issuer=1", "--issuers=2")} {
		if same, _ := awaitStats(t, control, "/stats?top=1000", 1_000_000); !reflect.DeepEqual(same, all) {
			t.Errorf("another control has %.1000s", fmt.Sprintf("%+v", same))
		}
	}

	must(t, visit(f.a, 1, request))
	_, took = awaitStats(t, f.control, "/stats", 1_000_001)
	t.Logf("a single visit showed after %v", took)
}

// testOutage lasts until the edge has dropped clicks, and for at least STRIDE_TEST_OUTAGE.
func testOutage(t *testing.T, f *fleet) {
	least, err := time.ParseDuration(cmp.Or(os.Getenv("STRIDE_TEST_OUTAGE"), "0s"))
	must(t, err)
	codes := f.start(t, 1000)
	const round, memory = 100_000, "process_resident_memory_bytes"
	before, peak, visits := metric(t, f.a, memory), 0.0, 0
	f.kafka.Kill(0)
	began := time.Now()
	for time.Since(began) < least || metric(t, f.a, `stride_edge_clicks_total{outcome="dropped"}`) < round {
		must(t, visit(f.a, round, func(i int) string {
			return get(codes[i%len(codes)], firefox, fmt.Sprint("https://site", (visits+i)%19_997, ".example/"))
		}))
		if visits, peak = visits+round, max(peak, metric(t, f.a, memory)); time.Since(began) > least+patience {
			t.Fatal("the edge drops nothing")
		}
	}
	lasted := time.Since(began)
	must(t, f.kafka.Restart(0))
	all, _ := awaitStats(t, f.control, "/stats", int64(visits))
	t.Logf("in %v without Kafka: %d redirects, %d counted, %d dropped; memory went from %.0f to %.0f MiB", lasted, visits, all.Clicks, all.Dropped, before/(1<<20), peak/(1<<20))
	if all.Clicks < round || all.Dropped < round || peak-before > 150<<20 {
		t.Errorf("%d counted, %d dropped, %.0f more bytes of memory", all.Clicks, all.Dropped, peak-before)
	}
}

func testMaxClicks(t *testing.T, f *fleet) {
	f.start(t, 1)
	for _, perSecond := range []int{10, 100, 1000} {
		const limit = 10
		made, err := f.control.API().Create(t.Context(), node.NewLink{URL: "https://example.com/", Settings: node.Settings{MaxClicks: limit}})
		must(t, err)
		led, edges := 0, []*node.Node{f.a, f.b}
		ticker := time.NewTicker(time.Second / time.Duration(perSecond))
		for began := time.Now(); len(edges) > 0 && time.Since(began) < patience; <-ticker.C {
			edge := edges[0]
			if edges = edges[1:]; visit(edge, 1, func(int) string { return get(made.Code, firefox, "") }) == nil {
				led, edges = led+1, append(edges, edge)
			}
		}
		ticker.Stop()
		for _, edge := range []*node.Node{f.a, f.b} {
			if status, _, err := edge.Visit(made.Code); status != http.StatusGone || led < limit {
				t.Fatalf("after %d visits: %d, %v", led, status, err)
			}
		}
		awaitStats(t, f.control, "/links/"+made.Code+"/stats", int64(led))
		t.Logf("at %d visits a second, max_clicks was overshot by %d", perSecond, led-limit)
	}
}

func testMoveFromServe(t *testing.T, f *fleet) {
	old := node.Run(t, node.Config{Args: small})
	code := create(t, old, 1)[0]
	request := func(int) string { return get(code, firefox, "") }
	must(t, visit(old, 5, request))
	must(t, old.Stop())
	stride(t, "log", "copy", "--from-dir", old.Dir, "--to-topic", f.topic, "--kafka-brokers", f.kafka.Brokers())
	stride(t, "log", "copy", "--clicks", "--from-dir", old.Dir, "--to-topic", f.topic+".clicks", "--kafka-brokers", f.kafka.Brokers())
	f.start(t, 0)
	must(t, f.visitBoth(1, request))
	awaitStats(t, f.control, "/links/"+code+"/stats", 7)
}
