package sandbox

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// self is the running binary. Unlike the binary's path, this name still works after an upgrade
// has replaced the file.
const self = "/proc/self/exe"

// planView adds to the plan what the server may read. The caller must close the
// mounts that it returns.
func planView(plan *warden.Plan, s Spec, cmd *command) ([]*os.File, error) {
	if !plan.Layers.Any() {
		return nil, nil
	}
	v, err := viewerFor(s, cmd)
	if err != nil {
		return nil, err
	}
	if plan.View = v.view(); plan.Sealed {
		plan.View.Blanks = v.envFiles(s)
	}
	if !plan.Layers.AsNobody {
		return nil, nil
	}
	return mountForNobody(plan, v.shown)
}

func wardenCommand(l layers) (*exec.Cmd, error) {
	cmd := selfCommand(self)
	attributes := cmd.SysProcAttr
	attributes.Cloneflags = l.Namespaces
	switch {
	case l.Namespaces&unix.CLONE_NEWUSER == 0:
	case l.AsNobody:
		// The warden itself stays root, so that it can reach every path that the scanner can.
		attributes.UidMappings, attributes.GidMappings = sameIDs("uid_map"), sameIDs("gid_map")
		attributes.GidMappingsEnableSetgroups = true
	default:
		attributes.UidMappings, attributes.GidMappings = oneID(os.Geteuid(), os.Geteuid()), oneID(os.Getegid(), os.Getegid())
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_SETPCAP}
	}
	return cmd, nil
}

// dialer returns a dialer that reaches the server's loopback. If the server has a private
// network, the dialer replaces each new socket with one that the warden made in that network.
func (c *child) dialer() *net.Dialer {
	if !c.plan.Layers.PrivateNetwork() {
		return new(net.Dialer)
	}
	return &net.Dialer{Control: func(network, _ string, conn syscall.RawConn) error {
		family := byte(unix.AF_INET)
		if network == "tcp6" {
			family = unix.AF_INET6
		}
		socket, err := c.borrowSocket(family)
		if err != nil {
			return err
		}
		defer socket.Close()
		controlErr := conn.Control(func(fd uintptr) { err = unix.Dup3(int(socket.Fd()), int(fd), unix.O_CLOEXEC) })
		return errors.Join(controlErr, err)
	}}
}

func (c *child) borrowSocket(family byte) (*os.File, error) {
	if !c.plan.Listen {
		return nil, errors.New("the server was started without a relay")
	}
	c.relaying.Lock()
	defer c.relaying.Unlock()
	var sockets []*os.File
	_, err := c.relay.Write([]byte{family})
	if err == nil {
		sockets, err = c.receiveFiles(1)
	}
	if err != nil {
		// The warden has exited, which to the caller is the same as a server that is not
		// listening.
		return nil, unix.ECONNREFUSED
	}
	if len(sockets) == 0 {
		return nil, unix.EAFNOSUPPORT
	}
	return sockets[0], nil
}

var errWardenGone = errors.New("the warden has gone")

// receiveFiles reads one message from the warden, and returns the descriptors in it. room is
// the most that it accepts.
func (c *child) receiveFiles(room int) (files []*os.File, err error) {
	rights := make([]byte, unix.CmsgSpace(4*room))
	read, n, _, _, err := c.relay.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if read <= 0 {
		return nil, errWardenGone
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		fds, _ := unix.ParseUnixRights(&messages[0])
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "sandbox"))
		}
	}
	return files, nil
}
