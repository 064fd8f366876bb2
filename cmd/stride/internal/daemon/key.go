package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"stride/link"
)

// KeyPath returns where `stride serve` keeps the root key that it made.
func KeyPath(dataDir string) string { return filepath.Join(dataDir, "admin-key") }

func loadOrMakeKey(dataDir string) (key string, made bool, err error) {
	path := KeyPath(dataDir)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", false, fmt.Errorf("read the root API key: %w", err)
	}
	if key = strings.TrimSpace(string(data)); key != "" {
		return key, false, nil
	}
	key = "stride_" + link.RandomCode(32)
	if err := writeDurably(path, key+"\n"); err != nil {
		return "", false, fmt.Errorf("keep the root API key: %w", err)
	}
	return key, true, nil
}

// writeDurably leaves either the whole file, with mode 0600, or none.
func writeDurably(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
