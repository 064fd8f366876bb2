package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// rootKey returns the API key kept in dir, making a random one on the first run.
func rootKey(dir string) (string, error) {
	path := filepath.Join(dir, "admin-key")
	kept, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(kept)), err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("make the data directory: %w", err)
	}
	key := strings.ToLower(rand.Text() + rand.Text())[:40]
	return key, os.WriteFile(path, []byte(key+"\n"), 0o600)
}
