//go:build !linux

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"
)

var errNoNamespaces = errors.New("only Linux can run the other clients without a network; leave this section out with -sections")

func peakBytes(*os.ProcessState) int64 { return 0 }

func machineCPUTime() time.Duration { return 0 }

func killAsGroup(*exec.Cmd) {}

func contained(context.Context, string, ...string) (*exec.Cmd, error) { return nil, errNoNamespaces }

func contain(string, []string) error { return errNoNamespaces }
