//go:build !linux

package sandbox

import (
	"net"
	"os"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

func machine() (trial, error) { return trial{obstacle: "the sandbox needs Linux"}, nil }

func hostRoot() bool { return false }

func planView(*warden.Plan, Spec, *command) ([]*os.File, error) { return nil, nil }

func (c *child) dialer() *net.Dialer { return new(net.Dialer) }
