//go:build linux || darwin

package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// cleanupTimeout is how long the warden, which is the process that supervises a server, may take
// to clean up before it is killed itself.
const cleanupTimeout = 10 * time.Second

// A child is the warden of one server.
type child struct {
	warden    *exec.Cmd
	plan      warden.Plan
	control   *net.UnixConn
	reports   *gob.Decoder
	server    int
	lacksProc bool

	relaying sync.Mutex
	relay    *net.UnixConn
}

// WardenPID returns the id of the process from which all of the server's processes descend.
func (c *child) WardenPID() int { return c.warden.Process.Pid }

// spawn starts a warden and waits until it has started the server. If that
// fails, nothing is left to release.
func (c *child) spawn(ctx context.Context, plan warden.Plan, theirs streams, trees []*os.File, seal func(Interior) error) error {
	c.plan = plan
	if err := c.startWarden(theirs, trees); err != nil {
		_ = c.release()
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	defer context.AfterFunc(ctx, c.kill)()
	var started warden.Started
	c.reports = gob.NewDecoder(c.control)
	err := gob.NewEncoder(c.control).Encode(plan)
	if err == nil && plan.Sealed {
		err = c.passInterior(seal)
	}
	if err == nil {
		err = c.reports.Decode(&started)
	}
	if c.server, c.lacksProc = started.Pid, started.LacksProc; err == nil && started.Failure == "" {
		return nil
	}
	c.kill()
	_ = c.release()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("starting the sandbox: %w (%s)", err, c.warden.ProcessState)
	case started.Exec && started.Errno == syscall.ENOENT && plan.Image:
		return fmt.Errorf("%w: the image lacks %s, or the interpreter that it needs", ErrNotFound, plan.Path)
	case started.Exec && started.Errno == syscall.ENOENT:
		return fmt.Errorf("%w: the loader that %s needs; if it is outside the system folders, add it to mounts", ErrNotFound, plan.Path)
	case started.Exec:
		return fmt.Errorf("starting %s: %w", plan.Path, started.Errno)
	case exhausted(started.Errno):
		return fmt.Errorf("starting the sandbox: %w", started.Errno)
	}
	return errors.New(started.Failure)
}

// exhausted reports whether the scanner ran out of files, processes or memory. Such an error
// is temporary, and does not mean that the machine lacks a sandbox.
func exhausted(err error) bool {
	return slices.ContainsFunc([]error{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM},
		func(shortage error) bool { return errors.Is(err, shortage) })
}

func (c *child) startWarden(theirs streams, trees []*os.File) (err error) {
	var control, relay *os.File
	if c.control, control, err = socketPair(); err != nil {
		return err
	}
	defer control.Close()
	if c.relay, relay, err = socketPair(); err != nil {
		return err
	}
	defer relay.Close()
	cmd, err := wardenCommand(c.plan.Layers)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	cmd.ExtraFiles = slices.Concat([]*os.File{control, relay}, trees)
	switch err = cmd.Start(); {
	case err == nil:
		c.warden = cmd
	case c.plan.Layers.Namespaces == 0:
	case errors.Is(err, syscall.ENOSPC):
		// The error is not wrapped, because callers would take ENOSPC for a full disk.
		return errors.New("a limit such as user.max_user_namespaces is zero or used up")
	case errors.Is(err, syscall.EPERM):
		return errors.New("the host forbids new namespaces")
	}
	return err
}

// selfCommand returns a command that starts this binary as a warden. The warden gets its own
// session, so that it has no terminal and does not receive signals sent to the scanner's
// process group.
func selfCommand(path string) *exec.Cmd {
	// Four processors are enough for the goroutines that block in system calls. On a large machine,
	// the default could give the warden more threads than the process limit leaves it.
	env := []string{"GOMAXPROCS=4"}
	return &exec.Cmd{Path: path, Args: []string{warden.Name}, Env: env, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// The lock stops another launch from inheriting the sockets before they are marked
	// close-on-exec.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	first, theirs := os.NewFile(uintptr(pair[0]), "warden"), os.NewFile(uintptr(pair[1]), "scanner")
	defer first.Close()
	conn, err := net.FileConn(first)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// kill tells the warden to kill the server. It closes our side of the sockets, which is also
// what happens if the scanner dies.
func (c *child) kill() {
	_ = c.control.CloseWrite()
	_ = c.relay.CloseWrite()
	_ = c.control.SetReadDeadline(time.Now().Add(cleanupTimeout))
}

func (c *child) wait() warden.Ended {
	var ended warden.Ended
	if c.reports.Decode(&ended) == nil {
		return ended
	}
	// The warden was killed, or is stuck.
	_ = c.warden.Process.Kill()
	if c.plan.Layers.Namespaces == 0 && c.server > 1 {
		_ = syscall.Kill(-c.server, syscall.SIGKILL)
	}
	return warden.Ended{Exit: "signal: killed", Signalled: true}
}

func (c *child) release() error {
	for _, conn := range []*net.UnixConn{c.control, c.relay} {
		if conn != nil {
			conn.Close()
		}
	}
	if c.warden != nil {
		defer time.AfterFunc(cleanupTimeout, func() { _ = c.warden.Process.Kill() }).Stop()
		_ = c.warden.Wait()
	}
	return warden.RemoveScratch(c.plan.Scratch)
}
