package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// When bench starts itself as a child process, one of these is the first argument.
const (
	containMode = "contain"
	bareMode    = "bare-client"
)

// sample is one run of a process, from its start to its exit.
type sample struct {
	wall time.Duration
	// peakBytes is the process's peak resident memory, or 0 if that is not known.
	peakBytes int64
	stdout    []byte
}

func measure(cmd *exec.Cmd) (sample, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 5*time.Second
	started := time.Now()
	err := cmd.Run()
	wall := time.Since(started)
	if err != nil {
		const shown = 800
		tail := stderr.String()[max(0, stderr.Len()-shown):]
		return sample{wall: wall}, fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, strings.TrimSpace(tail))
	}
	return sample{wall, peakBytes(cmd.ProcessState), stdout.Bytes()}, nil
}

// survey runs mcpsurvey.
func (b *bench) survey(ctx context.Context, args ...string) (sample, error) {
	cmd := exec.CommandContext(ctx, b.mcpsurvey, args...)
	cmd.Env = append(os.Environ(), b.path())
	return measure(cmd)
}

// path returns a PATH setting with the chosen Node.js first, so that the servers run on the
// same Node.js whichever client starts them.
func (b *bench) path() string {
	if _, err := os.Stat(b.node); err != nil {
		return "PATH=" + os.Getenv("PATH")
	}
	return "PATH=" + filepath.Dir(b.node) + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// unusedPath returns a new name in dir, for a folder that mcpsurvey is to create.
func unusedPath(dir string) string { return filepath.Join(dir, rand.Text()) }

// scan runs a scan into a new folder under parent, and reads back its captures.
func (b *bench) scan(ctx context.Context, parent string, args ...string) (sample, []*manifest.Manifest, error) {
	out := unusedPath(parent)
	s, err := b.survey(ctx, append([]string{"scan", "--out", out}, args...)...)
	// This exit code is not an error here. The scan has still written its run, and the
	// captures say why they failed.
	const exitCaptureFailed = 3
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != exitCaptureFailed) {
		return s, nil, err
	}
	run, err := runs.Open(out)
	if err != nil {
		return s, nil, err
	}
	captures, err := run.Captures()
	return s, captures, err
}

// scanAlone runs a scan in an empty parent folder, so that there is no earlier run to compare
// it with.
func (b *bench) scanAlone(ctx context.Context, args ...string) (sample, []*manifest.Manifest, error) {
	parent := unusedPath(b.work)
	defer os.RemoveAll(parent)
	return b.scan(ctx, parent, args...)
}
