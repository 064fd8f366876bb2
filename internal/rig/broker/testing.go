package broker

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"sync"
	"testing"

	"stride/internal/rig/child"
	"stride/internal/rig/need"
)

// shared is global because go test has no other way from TestMain to a test.
var shared struct {
	managed bool // Main is running, and will close the cluster
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs a package's tests, stops the Shared broker and returns the exit code:
//
//	func TestMain(m *testing.M) { os.Exit(broker.Main(m)) }
func Main(m *testing.M) int {
	shared.managed = true
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Close()
	}
	return code
}

// Shared returns the one-node cluster of this test binary, starting it on first
// use. Tests keep apart by using Topic; one that harms a broker needs New.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	if !shared.managed {
		t.Fatal("broker.Shared needs: func TestMain(m *testing.M) { os.Exit(broker.Main(m)) }")
	}
	needTools(t)
	shared.once.Do(func() { shared.cluster, shared.err = Start(context.Background(), Options{}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// New starts a cluster that is closed when the test ends. If the test fails, the
// end of each node's log is printed.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	needTools(t)
	c, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			for i := range c.servers {
				t.Logf("log of Kafka node %d:\n%s", i, child.Tail(c.Output(i), 20))
			}
		}
		c.Close()
	})
	return c
}

// Topic returns a new topic name that starts with the test's. It creates nothing.
func Topic(t testing.TB) string {
	name := regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(t.Name(), "-")
	return fmt.Sprintf("%.100s-%.10s", name, rand.Text())
}

func needTools(t testing.TB) {
	t.Helper()
	need.Program(t, "java", javaPackage)
	if kafka, err := locate(); err != nil || !exists(kafka.libs()) {
		need.Program(t, "mvn", mavenPackage)
	}
}
