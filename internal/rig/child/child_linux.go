package child

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// attributes gives the child its own process group, so that Ctrl-C reaches only
// the parent, which then stops its children in order.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

// frozen reports whether no thread of the process can still run.
func frozen(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, path := range threads {
		stat, _ := os.ReadFile(path) // "id (name) state ..."; empty if the thread has ended
		state := bytes.LastIndexByte(stat, ')') + 2
		if state < len(stat) && !bytes.ContainsAny(stat[state:state+1], "TtZX") {
			return false
		}
	}
	return true
}
