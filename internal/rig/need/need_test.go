package need_test

import (
	"fmt"
	"strings"
	"testing"

	"stride/internal/rig/need"
)

// verdict records how a test would have ended.
type verdict struct {
	testing.TB
	skipped, failed string
}

func (v *verdict) Skip(args ...any)  { v.skipped = fmt.Sprint(args...) }
func (v *verdict) Fatal(args ...any) { v.failed = fmt.Sprint(args...) }

func TestMissingProgramSkips(t *testing.T) {
	t.Setenv("CI", "")
	v := &verdict{TB: t}
	need.Program(v, "no-such-program", "its-package")
	if !strings.Contains(v.skipped, "its-package") || v.failed != "" {
		t.Errorf("skipped %q, failed %q", v.skipped, v.failed)
	}
}

func TestMissingProgramFailsInCI(t *testing.T) {
	t.Setenv("CI", "true")
	v := &verdict{TB: t}
	if path := need.Program(v, "sh", "dash"); path == "" || v.failed != "" {
		t.Fatalf("sh: path %q, failed %q", path, v.failed)
	}
	need.Program(v, "no-such-program", "its-package")
	if !strings.Contains(v.failed, "its-package") || v.skipped != "" {
		t.Errorf("skipped %q, failed %q", v.skipped, v.failed)
	}
}
