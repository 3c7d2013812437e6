package sandbox

import (
	"os"
	"os/exec"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

func planView(*warden.Plan, Spec, *command) ([]*os.File, error) { return nil, nil }

func wardenCommand(layers) (*exec.Cmd, error) {
	self, err := os.Executable()
	return selfCommand(self), err
}

func (c *child) passInterior() error { return ErrUnavailable }
