package sandbox

import (
	"os"
	"os/exec"
)

func wardenCommand(layers) (*exec.Cmd, error) {
	self, err := os.Executable()
	return selfCommand(self), err
}

func (c *child) passInterior(func(Interior) error) error { return ErrUnavailable }
