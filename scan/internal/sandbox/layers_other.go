//go:build !linux

package sandbox

import "net"

func machine() (trial, error) { return trial{obstacle: "the sandbox needs Linux"}, nil }

func hostRoot() bool { return false }

func (c *child) dialer() *net.Dialer { return new(net.Dialer) }
