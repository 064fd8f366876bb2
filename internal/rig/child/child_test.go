package child_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"stride/internal/rig/child"
)

// start runs cmd, waits for its first line and returns the rest of its output.
func start(t *testing.T, cmd *exec.Cmd) (*child.Process, io.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	defer w.Close()
	cmd.Stdout = w
	p, err := child.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	if err := r.SetDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(r)
	if _, err := output.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return p, output
}

func TestStopReachesAPausedProcess(t *testing.T) {
	p, _ := start(t, exec.Command("sh", "-c", "trap 'exit 0' TERM; echo up; while :; do sleep 0.02; done"))
	p.Pause()
	if runtime.GOOS == "linux" {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		if !strings.Contains(string(status), "T (stopped)") {
			t.Errorf("not stopped:\n%s", status)
		}
	}
	if err := p.Stop(30 * time.Second); err != nil {
		t.Error(err)
	}
}

func TestStopKillsAProcessThatIgnoresIt(t *testing.T) {
	p, _ := start(t, exec.Command("sh", "-c", "trap '' TERM; echo up; exec sleep 60"))
	if err := p.Stop(10 * time.Millisecond); !errors.Is(err, child.ErrStuck) || p.Running() {
		t.Errorf("got %v, running %t", err, p.Running())
	}
}

func TestAwaitEndsWhenTheProcessDoes(t *testing.T) {
	p, _ := start(t, exec.Command("sh", "-c", "echo up; exit 3"))
	err := p.Await(t.Context(), func(context.Context) error { return errors.New("not yet") })
	if err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("got %v", err)
	}
}
