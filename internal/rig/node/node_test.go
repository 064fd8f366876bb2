package node_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"stride/internal/rig/node"
)

// oddTarget is a Location that browsers follow and net/url refuses.
const oddTarget = "http://short.test/100%"

// The rig is tested on a stand-in, this test binary, which can be made to
// misbehave. The end-to-end tests run it on the product.
func TestMain(m *testing.M) {
	if os.Getenv("STAND_IN") != "" {
		os.Exit(standIn(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func standIn(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	fmt.Println(strings.Join(args, " "), "key="+os.Getenv("STRIDE_ADMIN_KEY"))
	if slices.Contains(args, "--refuse") {
		fmt.Fprintln(os.Stderr, "I would rather not")
		return 2
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/readyz" {
			w.Header().Set("Location", oddTarget)
			w.WriteHeader(http.StatusFound)
		}
	})
	// The ops port opens last, so that readiness covers the others.
	for _, arg := range slices.Backward(args) {
		if name, addr, _ := strings.Cut(arg, "="); strings.HasSuffix(name, "listen") {
			listener, err := net.Listen("tcp", addr)
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				return 1
			}
			go func() { _ = http.Serve(listener, handler) }() // ends with the process
		}
	}
	<-ctx.Done()
	if slices.Contains(args, "--stop-badly") {
		return 1
	}
	return 0
}

func config(role string, args ...string) node.Config {
	return node.Config{Binary: os.Args[0], Role: role, Brokers: "127.0.0.1:1", Topic: "t", Args: args, Env: []string{"STAND_IN=1"}}
}

func TestFlagsFitTheRole(t *testing.T) {
	t.Setenv("STRIDE_ADMIN_KEY", "not to be inherited")
	for role, want := range map[string]string{
		"serve":   "serve --data-dir=DIR --ops-listen=OPS --listen=PUBLIC --admin-listen=ADMIN --base-url=http://short.test key=" + node.DefaultKey,
		"control": "control --data-dir=DIR --ops-listen=OPS --admin-listen=ADMIN --base-url=http://short.test --kafka-brokers=127.0.0.1:1 --kafka-topic=t key=" + node.DefaultKey,
		"edge":    "edge --data-dir=DIR --ops-listen=OPS --listen=PUBLIC --kafka-brokers=127.0.0.1:1 --kafka-topic=t key=",
	} {
		n := node.Run(t, config(role))
		if err := n.Stop(); err != nil {
			t.Fatal(err)
		}
		host := func(url string) string { return strings.TrimPrefix(url, "http://") }
		want = strings.NewReplacer("DIR", n.Dir, "OPS", host(n.Ops), "PUBLIC", host(n.Public), "ADMIN", host(n.Admin)).Replace(want)
		if got := strings.TrimSpace(n.Output()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestKillAndRestart(t *testing.T) {
	c := config("edge")
	c.Wrap = []string{"env", "WRAPPED=1"}
	n := node.Run(t, c)
	n.Kill()
	if _, _, err := n.Visit("a"); err == nil {
		t.Fatal("a killed node answered")
	}
	if err := n.Restart(t.Context(), "--stop-badly"); err != nil {
		t.Fatal(err)
	}
	if status, location, err := n.Visit("a"); status != http.StatusFound || location != oddTarget || err != nil {
		t.Errorf("got %d to %q, %v", status, location, err)
	}
	if err := n.Stop(); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("a bad exit gave %v", err)
	}
	n.Close()
	if _, err := os.Stat(n.Dir); err == nil {
		t.Error("the temporary directory is still there")
	}
}

func TestFailedStartGivesTheNodesReason(t *testing.T) {
	_, err := node.Start(t.Context(), config("serve", "--refuse"))
	if err == nil || !strings.Contains(err.Error(), "I would rather not") {
		t.Errorf("got %v", err)
	}
}
