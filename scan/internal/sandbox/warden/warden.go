//go:build linux || darwin

package warden

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a wrapper has to stop its container.
const grace = 2 * time.Second

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		serve()
		// os.Exit would run exit hooks, such as coverage's, although main never started.
		syscall.Exit(0)
	}
}

func serve() {
	control := os.NewFile(ControlFD, "control")
	var plan Plan
	if gob.NewDecoder(control).Decode(&plan) != nil {
		return
	}
	// If this fails the scanner tries too, and can report it.
	defer func() { _ = RemoveScratch(plan.Scratch) }()
	// Errors in sending reports are ignored. They mean that the scanner is gone, and the stop
	// channel handles that.
	reports := gob.NewEncoder(control)

	stop := make(chan os.Signal, 1)
	if plan.Layers.Namespaces == 0 {
		// Outside a PID namespace, our death alone would not end the server.
		signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	}
	go func() {
		_, _ = io.Copy(io.Discard, control)
		stop <- syscall.SIGTERM
	}()

	server, err := launch(plan)
	if err != nil {
		failed := Started{Failure: err.Error(), Exec: errors.As(err, new(execError))}
		errors.As(err, &failed.Errno)
		_ = reports.Encode(failed)
		return
	}
	_ = reports.Encode(Started{Pid: server.pid, LacksProc: server.lacksProc})
	if plan.Path != "" {
		_ = reports.Encode(server.supervise(stop))
	}
}

// A server is the started program, and the means to find its descendants.
type server struct {
	plan      Plan
	pid       int
	table     processTable
	lacksProc bool
}

type execError struct{ error }

func (e execError) Unwrap() error { return e.error }

func launch(plan Plan) (*server, error) {
	if err := sealDescriptors(); err != nil {
		return nil, err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	s := &server{plan: plan}
	if err := s.start(); err != nil {
		return nil, err
	}
	// The warden closes its copies of the streams, so that they end when the server closes its
	// own.
	for fd := range 3 {
		_ = unix.Dup2(int(null.Fd()), fd)
	}
	return s, nil
}

// sealDescriptors stops the server from inheriting the warden's descriptors, and any that the
// scanner's parent left open.
func sealDescriptors() error {
	folder, err := os.Open(descriptorFolder)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func (s *server) exec(attributes *syscall.SysProcAttr) (err error) {
	if s.plan.Path == "" {
		return nil
	}
	attributes.Setpgid = true
	s.pid, err = syscall.ForkExec(s.plan.Path, s.plan.Argv, &syscall.ProcAttr{
		Dir: s.plan.Dir, Env: s.plan.Env, Files: []uintptr{0, 1, 2}, Sys: attributes,
	})
	if err != nil {
		return execError{err}
	}
	return nil
}

// supervise returns how the server ended, once nothing is left of it.
func (s *server) supervise(stop <-chan os.Signal) Ended {
	exited, childless := make(chan syscall.WaitStatus, 1), make(chan struct{})
	go s.reap(exited, childless)
	defer s.killAll(childless)
	ticks := time.NewTicker(watchEvery)
	defer ticks.Stop()
	for tick := 1; ; tick++ {
		select {
		case status := <-exited:
			if limit := s.exceeded(true); limit != "" && status != 0 {
				return Ended{Exit: describe(status) + " after reaching " + limit, Signalled: status.Signaled(), AtLimit: true}
			}
			return Ended{Exit: describe(status), Signalled: status.Signaled()}
		case <-stop:
			if s.plan.Graceful && syscall.Kill(s.pid, syscall.SIGTERM) == nil {
				select {
				case <-exited:
				case <-time.After(grace):
				}
			}
			return Ended{Exit: "signal: killed", Signalled: true}
		case <-ticks.C:
			if limit := s.exceeded(tick%scratchEvery == 0); limit != "" {
				return Ended{Exit: "killed at " + limit, Signalled: true, AtLimit: true}
			}
		}
	}
}

// reap waits for the server, and for every orphaned process that the warden adopts.
func (s *server) reap(exited chan<- syscall.WaitStatus, childless chan<- struct{}) {
	defer close(childless)
	for waiting := true; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, waitForAll, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if waiting && pid == s.pid {
			exited <- status
			waiting = false
		}
	}
}

// killAll kills all descendants. It repeats, since a process may fork while the process table is
// read. After five seconds it gives up on a process that cannot be killed, such as a child of sudo.
func (s *server) killAll(childless <-chan struct{}) {
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		if s.plan.Layers.Namespaces != 0 && os.Getpid() == 1 {
			// When the first process of a PID namespace signals -1, that reaches all the
			// others in the namespace.
			_ = syscall.Kill(-1, syscall.SIGKILL)
		} else {
			descendants := s.table.descendants()
			_ = syscall.Kill(-s.pid, syscall.SIGKILL)
			for _, pid := range descendants {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		select {
		case <-childless:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "signal: " + status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}

// RemoveScratch removes a folder, even one that its user has made read-only.
func RemoveScratch(dir string) error {
	if dir == "" || os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
