package targets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReadDropsRepeatsAndRefusesShortLists(t *testing.T) {
	var lines []string
	for serial := range uint64(MinDistinct) {
		lines = append(lines, Generate(serial), Generate(serial)+"\r", "")
	}
	read := func(lines []string) ([]string, error) {
		path := filepath.Join(t.TempDir(), "urls")
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return Read(path)
	}
	if urls, err := read(lines); err != nil || len(urls) != MinDistinct || slices.IsSorted(urls) {
		t.Errorf("got %d URLs, %v", len(urls), err)
	}
	if _, err := read(lines[3:]); err == nil {
		t.Error("a short list was accepted")
	}
}
