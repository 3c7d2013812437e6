package scan

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/activity"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

const (
	portMarker = "{port}"
	// Captures name a server's folders as the full sandbox does, and its install
	// without the user's home or the version.
	steadyHome    = "/throwaway/home"
	steadyTemp    = "/throwaway/tmp"
	steadyInstall = "/package"
	// exitGrace is how far apart a server's exit and the end of its output may be.
	exitGrace     = 2 * time.Second
	shutdownGrace = 400 * time.Millisecond
	floodBytes    = 1 << 20
)

// attempt is one launch of a server.
type attempt struct {
	spec      sandbox.Spec
	handshake protocol.Handshake
	timeout   time.Duration
	// endTurn lets the next server start. Relaunches are charged to the same turn.
	endTurn func()
}

// try launches the server and lists its tools. The server is gone on return.
func (s *scanner) try(ctx context.Context, j *job, a attempt) *outcome {
	var stderr, stdout diagnose.Tail
	a.spec.Stderr = &stderr
	endpoint, port, err := assignPort(&a.spec, j.URL)
	var process *sandbox.Process
	if err == nil {
		process, err = sandbox.Start(ctx, a.spec)
	}
	if err != nil {
		return j.outcomeOf(phaseLaunch, &launchError{err: err})
	}
	s.warnOfIsolation(a.spec.Mode, process.Isolation)

	o := &outcome{isolation: process.Isolation, scrub: j.scrubber(steadyNames(process.Home, j.installed, port)...)}
	s.converse(ctx, j, a, process, endpoint, &stdout, o)
	o.stderr, o.stdout = stderr.Text(o.scrub), stdout.Text(o.scrub)
	if stderr.Total() > floodBytes {
		o.Quirks = append(o.Quirks, "stderr-flood")
	}
	return o
}

// converse fills in o.Listing and closes the process, after which its stderr is complete.
func (s *scanner) converse(ctx context.Context, j *job, a attempt, process *sandbox.Process, endpoint string, stdout io.Writer, o *outcome) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer func() {
		if err := process.Close(); err != nil {
			s.warn("cleanup", "cleaning up after "+j.Name+" failed: "+o.scrub.Text(err.Error()))
		}
	}()
	ctx, c := clock.Start(ctx, a.timeout)
	defer c.Stop()
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)

	helpers.Go(func() { s.launches.supervise(ctx, process.Stdin, c, a.endTurn) })
	helpers.Go(func() {
		select {
		case <-process.Done():
			// A child may hold the output open, but answers may be in it still.
			resume := c.Pause()
			_ = clock.Sleep(ctx, exitGrace)
			hangUp(protocol.ErrClosed)
			resume()
		case <-ctx.Done():
		}
	})

	options := s.protocolOptions(j, c, a.handshake)
	options.Launched, options.Listed = true, a.endTurn
	endSession := func() {}
	if endpoint == "" {
		options.ProbeWait = min(time.Second, j.timeout()/4)
		unread := func() bool { return activity.Unread(process.Stdin) }
		o.Listing = protocol.Stdio(ctx, protocol.Pipes{Stdin: process.Stdin, Stdout: process.Stdout, Stray: stdout, Unread: unread}, options)
		endSession = o.Close
	} else {
		helpers.Go(func() { _, _ = io.Copy(stdout, process.Stdout) })
		if err := awaitListener(ctx, process, endpoint); err != nil {
			o.Listing = &protocol.Listing{Phase: phaseLaunch, Err: err}
		} else {
			o.Listing, endSession = s.listOverHTTP(ctx, j, web.Options{URL: endpoint, Relay: process.Dial, OnCookie: o.scrub.AddCookie}, options)
		}
	}
	defer endSession()
	if o.Err == nil {
		o.ended = time.Now()
		if endpoint == "" && len(j.Wrapper) == 0 && outlivesStdin(ctx, process, c) {
			o.Quirks = append(o.Quirks, "outlives-stdin")
		}
		return
	}
	if _, dropped := errors.AsType[*web.NetError](o.Err); dropped || errors.Is(o.Err, protocol.ErrClosed) {
		if exited(ctx, process) {
			o.Err = &exitError{how: process.Exit(), atLimit: process.AtLimit(), signalled: process.Signalled()}
		}
	}
}

// outlivesStdin asks the server to stop in the way that the protocol prescribes.
func outlivesStdin(ctx context.Context, process *sandbox.Process, c *clock.Clock) bool {
	_ = process.Stdin.Close()
	for since := c.Elapsed(); c.Elapsed()-since < shutdownGrace; {
		select {
		case <-process.Done():
			return false
		case <-ctx.Done():
			return false
		case <-time.After(shutdownGrace / 4):
		}
	}
	return true
}

// exited gives a server that has hung up a moment to finish dying.
func exited(ctx context.Context, process *sandbox.Process) bool {
	ctx, cancel := context.WithTimeout(ctx, exitGrace)
	defer cancel()
	select {
	case <-process.Done():
	case <-ctx.Done():
	}
	select {
	case <-process.Done():
		return true
	default:
		return false
	}
}

func awaitListener(ctx context.Context, process *sandbox.Process, endpoint string) error {
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return &configError{errors.New("the url is not a valid http or https address")}
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 40*time.Millisecond) {
		if conn, err := process.Dial(ctx, web.Address(parsed)); err == nil {
			_ = conn.Close()
			return nil
		}
		select {
		case <-process.Done():
			return protocol.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// assignPort replaces {port} in the arguments, the variables and the URL.
func assignPort(spec *sandbox.Spec, rawURL string) (endpoint, port string, err error) {
	texts := slices.Concat([]string{rawURL}, spec.Args, spec.Wrapper, slices.Collect(maps.Values(spec.Env)))
	if rawURL == "" || !slices.ContainsFunc(texts, func(s string) bool { return strings.Contains(s, portMarker) }) {
		return rawURL, "", nil
	}
	if parsed, err := url.Parse(rawURL); err == nil && !strings.Contains(rawURL, portMarker) {
		port = parsed.Port()
	}
	if port == "" {
		number, err := sandbox.Port(*spec)
		if err != nil {
			return "", "", err
		}
		port = strconv.Itoa(number)
	}
	fill := strings.NewReplacer(portMarker, port).Replace
	spec.Args, spec.Wrapper, spec.Env = slices.Clone(spec.Args), slices.Clone(spec.Wrapper), maps.Clone(spec.Env)
	for _, list := range [][]string{spec.Args, spec.Wrapper} {
		for i := range list {
			list[i] = fill(list[i])
		}
	}
	for name, value := range spec.Env {
		spec.Env[name] = fill(value)
	}
	return fill(rawURL), port, nil
}

// steadyNames pairs what differs from launch to launch with what captures say
// in its place, so that two scans show no change.
func steadyNames(home, installed, port string) (pairs []string) {
	if home != "" && home != steadyHome {
		pairs = append(pairs, home, steadyHome, filepath.Join(filepath.Dir(home), "tmp"), steadyTemp)
	}
	if installed != "" {
		if resolved, err := filepath.EvalSymlinks(installed); err == nil && resolved != installed {
			pairs = append(pairs, resolved, steadyInstall)
		}
		pairs = append(pairs, installed, steadyInstall)
	}
	if port != "" {
		for _, host := range []string{"127.0.0.1:", "localhost:", "0.0.0.0:", "[::1]:"} {
			pairs = append(pairs, host+port, host+portMarker)
		}
	}
	return pairs
}
