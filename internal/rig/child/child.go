// Package child runs a server as a child process that can be stopped, killed and
// frozen, and that on Linux dies with its parent.
package child

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// Process is one run of a program. Its methods are safe for concurrent use, and
// do nothing to a process that has exited.
type Process struct {
	cmd    *exec.Cmd
	done   chan struct{}
	err    error // set before done is closed
	paused atomic.Bool
}

// Start starts cmd and takes over waiting for it.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = attributes()
	cmd.WaitDelay = 5 * time.Second // a grandchild may hold the output pipe open
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the starting thread ends, so that
		// thread is kept for as long as the child runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Paused reports whether the process is frozen by Pause.
func (p *Process) Paused() bool { return p.paused.Load() && p.Running() }

// Done is closed once the process has exited and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the exit, and returns nil if its status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// ErrStuck means that a process outlasted Stop's patience and was killed.
var ErrStuck = errors.New("still running after SIGTERM, so it was killed")

// Stop sends SIGTERM and returns what Wait does, or ErrStuck.
func (p *Process) Stop(patience time.Duration) error {
	p.signal(syscall.SIGTERM)
	p.Resume()
	select {
	case <-p.done:
		return p.err
	case <-time.After(patience):
		p.Kill()
		return fmt.Errorf("waited %s: %w", patience, ErrStuck)
	}
}

// Pause freezes the process. On Linux it returns only when every thread has
// stopped, so no later request is answered.
func (p *Process) Pause() {
	p.paused.Store(true)
	p.signal(syscall.SIGSTOP)
	for p.Paused() && !frozen(p.PID()) {
		time.Sleep(time.Millisecond)
	}
}

// Resume undoes Pause.
func (p *Process) Resume() {
	if p.paused.Swap(false) {
		p.signal(syscall.SIGCONT)
	}
}

// Await calls check until it returns nil, the process exits or ctx ends.
func (p *Process) Await(ctx context.Context, check func(context.Context) error) error {
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("it exited (%s)", p.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("%w; last seen: %w", ctx.Err(), err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// signal drops the error: for our own child it can only mean "already exited".
func (p *Process) signal(sig syscall.Signal) { _ = p.cmd.Process.Signal(sig) }
