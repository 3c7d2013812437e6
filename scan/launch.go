package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// secondChance bounds each launch that follows a timeout.
const secondChance = 10 * time.Second

func (s *scanner) captureCommand(ctx context.Context, j *job, launched func()) *manifest.Manifest {
	spec := s.spec(j)
	spec.Program, spec.Args, spec.ArgPaths = j.Command, j.Args, true
	m, _ := s.launch(ctx, j, spec, launched)
	return m
}

// spec fills in all but the program and its arguments.
func (s *scanner) spec(j *job) sandbox.Spec {
	mode := cmp.Or(j.Sandbox, s.Sandbox, sandboxAuto)
	if s.Sandbox == sandboxRequire {
		mode = sandboxRequire
	}
	return sandbox.Spec{
		Env: j.Env, Dir: j.Cwd, Mounts: j.Mounts, Network: j.Network, Mode: mode, Wrapper: j.Wrapper, Relay: j.URL != "",
		Processes: j.Limits.Processes, MemoryBytes: j.Limits.MemoryBytes, ScratchBytes: j.Limits.ScratchBytes,
	}
}

// offline reports whether the server will be cut off from every network.
func (s *scanner) offline(spec sandbox.Spec) bool {
	return !spec.Network && spec.Mode != sandboxOff && len(spec.Wrapper) == 0 && s.isolation().Level == "full"
}

// launch captures a server, relaunching it while that may help. repeatable
// says that doing it all again would give the same result.
func (s *scanner) launch(ctx context.Context, j *job, spec sandbox.Spec, launched func()) (m *manifest.Manifest, repeatable bool) {
	freePort, err := s.claimPort(ctx, j, spec, launched)
	defer freePort()
	if err != nil {
		return j.failed(phaseLaunch, err), false
	}
	endTurn, leave, err := s.launches.admit(ctx)
	defer leave()
	if launched(); err != nil {
		return j.failed(phaseLaunch, err), false
	}
	s.announce("capturing", j)

	started := time.Now()
	result := (&starter{scanner: s, job: j, first: attempt{spec: spec, endTurn: endTurn}}).start(ctx)
	if result.Err != nil && ctx.Err() != nil {
		result.Err = context.Canceled
	}
	result.took = cmp.Or(result.ended, time.Now()).Sub(started)
	m = j.record(result)
	endTurn()
	if !s.observe(ctx, j, result.added.applyTo(spec), m) {
		return m, false
	}
	exit, exited := errors.AsType[*exitError](result.Err)
	return m, m.Status == manifest.OK || exited && exit.deliberate() || !exited && m.Status == manifest.NeedsConfig
}

// claimPort makes servers that share the host's network take turns at a fixed
// port, and makes sure that what answers there will be the server launched.
func (s *scanner) claimPort(ctx context.Context, j *job, spec sandbox.Spec, stepAside func()) (release func(), err error) {
	parsed, err := url.Parse(j.URL)
	if j.URL == "" || err != nil || s.offline(spec) {
		return func() {}, nil // {port} does not parse
	}
	address := web.Address(parsed)
	_, port, _ := net.SplitHostPort(address)
	turn, contested := s.ports.LoadOrStore(port, make(semaphore, 1))
	if contested {
		stepAside()
	}
	if release, err = turn.(semaphore).acquire(ctx); err != nil {
		return release, err
	}
	listener, err := net.Listen("tcp", address)
	if err == nil {
		return release, listener.Close()
	}
	if addressInUse(err) {
		return release, &launchError{fmt.Errorf("port %s is already in use", port),
			"Stop what listens there, or write {port} in the url and wherever the server is told its port."}
	}
	return release, nil
}

// warnOfIsolation tells once that auto got less than a full sandbox.
func (s *scanner) warnOfIsolation(mode string, got manifest.Isolation) {
	if mode != sandboxAuto || got.Level != "partial" && got.Level != "none" {
		return
	}
	message := "servers run without a sandbox on this machine"
	if got.Level == "partial" {
		message = "servers run in a partial sandbox on this machine"
	}
	if len(got.Missing) > 0 {
		message += " (missing: " + strings.Join(got.Missing, ", ") + ")"
	}
	if obstacle := sandbox.Obstacle(); obstacle != "" {
		message += ": " + obstacle
	}
	s.warn("isolation", message+"; --sandbox require refuses to launch them instead")
}

func addressInUse(err error) bool {
	const onWindows = syscall.Errno(10048)
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, onWindows)
}
