package plant

import (
	"path/filepath"
	"testing"

	"stride/loadtest/chaos/internal/fault"
)

func TestEveryPatchAppliesAndCompiles(t *testing.T) {
	if files, err := patches.ReadDir("patches"); err != nil || len(files) != len(Bugs()) {
		t.Errorf("there are %d patches for %d bugs (%v)", len(files), len(Bugs()), err)
	}
	for _, bug := range Bugs() {
		t.Run(bug.Name, func(t *testing.T) {
			if err := fault.CheckNames(bug.Faults); err != nil {
				t.Error(err)
			}
			overlay, source, err := bug.writeOverlay(t.Context(), t.TempDir())
			if err == nil {
				_, err = goTool(t.Context(), "build", "-overlay", overlay, filepath.Dir(source))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
