package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func peakBytes(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It is an int32 on 32-bit systems.
}

// machineCPUTime returns how long all processors have been busy since boot. It is used in
// place of the scan's own resource usage, which leaves out servers that were killed with their
// sandbox.
func machineCPUTime() time.Duration {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system int64
	_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d", &user, &nice, &system) // Without /proc, the time reads as zero.
	return time.Duration(user+nice+system) * tick
}

// killAsGroup arranges for the command's children to be killed too when its context ends.
// Otherwise they would take processor time from the servers that come next.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
}

// contained returns a command that runs argv with no network but a loopback of
// its own, can write only to home, and leaves no process behind.
func contained(ctx context.Context, home string, argv ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, append([]string{containMode, home}, argv...)...)
	cmd.SysProcAttr = asUser(0)
	cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS
	return cmd, nil
}

// asUser returns the attributes that start a process in a new user namespace, in which the
// current user has the given id.
func asUser(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   unix.SIGKILL,
	}
}

// contain runs as the first process in the namespaces that contained creates. It sets up the
// read-only mounts and then runs argv.
func contain(home string, argv []string) error {
	if os.Getpid() != 1 {
		return errors.New(containMode + " is for bench's own use")
	}
	// /proc stays writable, because the command's user namespace is set up by writing id maps
	// there.
	if err := errors.Join(
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
		unix.Mount(home, home, "", unix.MS_BIND, ""),
		unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}),
		unix.MountSetattr(unix.AT_FDCWD, home, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}),
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		raiseLoopback(),
	); err != nil {
		return fmt.Errorf("preparing the namespaces: %w", err)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, os.Stdout, os.Stderr
	// The command runs as an ordinary user, so that it cannot undo the mounts.
	cmd.SysProcAttr = asUser(1000)
	return cmd.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
