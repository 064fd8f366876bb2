//go:build !linux

package child

import "syscall"

// attributes leaves the child in its parent's process group: with no
// parent-death signal, Ctrl-C must reach it directly.
func attributes() *syscall.SysProcAttr { return nil }

func frozen(int) bool { return true }
