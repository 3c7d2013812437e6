package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// Unlike the binary's path, this still works after an upgrade has replaced it.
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
	plan.View = v.view()
	if !plan.Layers.AsNobody {
		return nil, nil
	}
	return lendFiles(plan, v.sights), nil
}

func wardenCommand(l layers) (*exec.Cmd, error) {
	cmd := selfCommand(self)
	attributes := cmd.SysProcAttr
	attributes.Cloneflags = l.Namespaces
	switch {
	case l.Namespaces&unix.CLONE_NEWUSER == 0:
	case l.AsNobody:
		// The warden stays root, to reach every path that the scanner can.
		attributes.UidMappings, attributes.GidMappings = sameIDs("uid_map"), sameIDs("gid_map")
		attributes.GidMappingsEnableSetgroups = true
	default:
		attributes.UidMappings, attributes.GidMappings = oneID(os.Geteuid(), os.Geteuid()), oneID(os.Getegid(), os.Getegid())
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_SETPCAP}
	}
	return cmd, nil
}

// dialer swaps each socket, before it connects, for one of the server's network.
func (c *child) dialer() *net.Dialer {
	if !privateNetwork(c.plan.Layers) {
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
		defer unix.Close(socket)
		controlErr := conn.Control(func(fd uintptr) { err = unix.Dup3(socket, int(fd), unix.O_CLOEXEC) })
		return errors.Join(controlErr, err)
	}}
}

func (c *child) borrowSocket(family byte) (int, error) {
	if !c.plan.Listen {
		return 0, errors.New("the server was started without a relay")
	}
	c.relaying.Lock()
	defer c.relaying.Unlock()
	request, rights := []byte{family}, make([]byte, unix.CmsgSpace(4))
	_, err := c.relay.Write(request)
	var n int
	if err == nil {
		_, n, _, _, err = c.relay.ReadMsgUnix(request, rights)
	}
	if err != nil {
		// The warden has gone, and to the caller that is a server not listening.
		return 0, unix.ECONNREFUSED
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return fds[0], nil
		}
	}
	return 0, unix.EAFNOSUPPORT
}
