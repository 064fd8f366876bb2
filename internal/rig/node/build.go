package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const mainPackage = "stride/cmd/stride"

// Build compiles the product into dir and returns the binary's path. If
// STRIDE_BIN is set it returns that instead. The working directory must be
// inside the module.
func Build(ctx context.Context, dir string) (string, error) {
	if prebuilt := os.Getenv("STRIDE_BIN"); prebuilt != "" {
		if _, err := os.Stat(prebuilt); err != nil {
			return "", fmt.Errorf("STRIDE_BIN must be the absolute path of a stride binary: %w", err)
		}
		return filepath.Abs(prebuilt)
	}
	path, err := filepath.Abs(filepath.Join(dir, "stride"))
	if err != nil {
		return "", err
	}
	if out, err := goTool(ctx, "build", "-o", path, mainPackage).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", mainPackage, err, out)
	}
	return path, nil
}

// Binary returns the product's binary, built once for all of a package's tests.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	if err == nil && path == "" {
		path, err = Build(t.Context(), t.TempDir())
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// buildOnce builds beside the test binary, in the scratch directory that go test
// removes. For a test binary kept elsewhere (go test -c) it returns no path.
var buildOnce = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir := filepath.Dir(self)
	if !strings.HasPrefix(filepath.Base(filepath.Dir(dir)), "go-build") {
		return "", nil
	}
	path, err := Build(context.Background(), dir)
	if err != nil {
		return "", err
	}
	return path, dependOnSources()
})

// dependOnSources looks at the product's source files. go test notes the files
// that a test looks at, and would otherwise repeat a cached pass after the
// product had changed.
func dependOnSources() error {
	const format = `{{if and .Module .Module.Main}}{{println .Module.GoMod}}{{println .Dir}}` +
		`{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}` +
		`{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
	out, err := goTool(context.Background(), "list", "-deps", "-f", format, mainPackage).Output()
	if err != nil {
		return fmt.Errorf("list the sources of %s: %w", mainPackage, err)
	}
	for path := range strings.Lines(string(out)) {
		_, _ = os.Stat(strings.TrimSpace(path))
	}
	return nil
}

func goTool(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return cmd
}
