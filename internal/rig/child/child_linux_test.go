package child_test

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"stride/internal/rig/child"
)

// The test runs itself as the parent. The pipe ends only when the child has too.
func TestChildDiesWithItsParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := exec.Command("sh", "-c", "echo up; exec sleep 60")
		cmd.Stdout = os.Stdout
		p, err := child.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Fatal("the child ended first:", p.Wait())
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "BE_THE_PARENT=1")
	parent, output := start(t, cmd)
	parent.Kill()
	if rest, err := io.ReadAll(output); err != nil || len(rest) > 0 {
		t.Errorf("the child outlived its parent: %q, %v", rest, err)
	}
}
