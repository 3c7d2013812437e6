package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// drainTime is how long to wait for the end of stderr if a process outlives the server.
const drainTime = time.Second

// Process is a running server. When its main process exits, all its other processes are
// killed.
type Process struct {
	Stdin io.WriteCloser
	// Stdout can be read to its end after Done, until Close.
	Stdout    io.ReadCloser
	Isolation manifest.Isolation
	// Home is the throwaway home, as the server sees it. The path is the same for every launch
	// if the sandbox has namespaces, and random otherwise.
	Home string

	child
	stderr   *os.File
	done     chan struct{}
	ended    warden.Ended
	unwatch  func() bool
	closing  sync.Once
	closeErr error
}

// streams are the server's ends of its standard input, output and error.
type streams [3]*os.File

func newProcess() (*Process, streams, error) {
	var ours, theirs streams
	for fd := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(slices.Concat(ours[:fd], theirs[:fd])...)
			return nil, theirs, err
		}
		if ours[fd], theirs[fd] = r, w; fd == 0 {
			ours[fd], theirs[fd] = w, r
		}
	}
	return &Process{Stdin: ours[0], Stdout: ours[1], stderr: ours[2], done: make(chan struct{})}, theirs, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (p *Process) closeStreams() {
	p.Stdin.Close()
	p.Stdout.Close()
	p.stderr.Close()
}

// launch decides what the server gets, and starts it.
func (p *Process) launch(ctx context.Context, s Spec, cmd *command, l layers, theirs streams) (err error) {
	plan := warden.Plan{
		Path: cmd.path, Argv: cmd.argv, Layers: l, Network: s.Network, Listen: s.Relay, Graceful: len(s.Wrapper) > 0, Image: s.Root != "",
		Sealed: s.Seal != nil,
		Limits: warden.Limits{
			Tasks: s.Processes, MemoryBytes: s.MemoryBytes, ScratchBytes: s.ScratchBytes, WrittenBytes: s.WrittenBytes,
			MemoryText: text.FormatSize(s.MemoryBytes), ScratchText: text.FormatSize(s.ScratchBytes),
		},
	}
	trees, err := planView(&plan, s, cmd)
	defer closeAll(trees...)
	if err != nil {
		return err
	}
	p.Isolation = isolation(plan.Layers, s)
	if err := meetMode(s, p.Isolation, func() string { return "run the scanner as an ordinary user" }); err != nil {
		return err
	}
	home, temp := warden.Home, warden.Temp
	if s.Trusted {
		home = ""
	} else if l.Namespaces == 0 {
		if plan.Scratch, home, temp, err = makeScratch(); err != nil {
			return err
		}
	}
	p.Home, plan.Dir = home, cmp.Or(s.Dir, home)
	if plan.Sealed {
		plan.Dir = cmp.Or(s.Dir, WorkFolder)
	}
	plan.Env = environment(s, cmd, home, temp, l.Namespaces != 0 || l.Landlock > 0)
	return p.spawn(ctx, plan, theirs, trees, s.Seal)
}

func (p *Process) watch(ctx context.Context, stderr io.Writer) {
	p.unwatch = context.AfterFunc(ctx, p.kill)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		if stderr != nil {
			_, _ = io.Copy(stderr, p.stderr)
		}
		// A writer that fails must not leave the server blocked.
		_, _ = io.Copy(io.Discard, p.stderr)
	}()
	go func() {
		defer close(p.done)
		p.ended = p.wait()
		defer time.AfterFunc(drainTime, func() { p.stderr.Close() }).Stop()
		<-drained
	}()
}

// Done is closed when the server has exited and its stderr has been passed on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit says how the server ended: "exit status 3", "signal: killed", or words
// that name the limit which it hit. It is empty until Done.
func (p *Process) Exit() string { return p.endingSoFar().Exit }

// Signalled reports whether the server was killed, by anyone. It is false until Done.
func (p *Process) Signalled() bool { return p.endingSoFar().Signalled }

// AtLimit reports whether the server ended at one of its limits. It is false until Done.
func (p *Process) AtLimit() bool { return p.endingSoFar().AtLimit }

func (p *Process) endingSoFar() warden.Ended {
	select {
	case <-p.done:
		return p.ended
	default:
		return warden.Ended{}
	}
}

// Dial connects to a port on the server's loopback. It tries both IPv4 and
// IPv6, since a server that listens on localhost may have taken either.
func (p *Process) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	hosts := []string{"127.0.0.1", "::1"}
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsLoopback() {
		named := ip.Unmap().String()
		hosts = append([]string{named}, slices.DeleteFunc(hosts, func(h string) bool { return h == named })...)
	} else if !ip.IsUnspecified() && !strings.EqualFold(host, "localhost") {
		return nil, fmt.Errorf("a launched server is reached on its loopback, which %s is not", host)
	}
	dialer := p.dialer()
	var first error
	for _, host := range hosts {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// Close kills the server and all that it started, waits for them, and removes
// its scratch space. It may be called more than once.
func (p *Process) Close() error {
	p.closing.Do(func() {
		p.unwatch()
		p.kill()
		<-p.done
		p.closeErr = p.release()
		p.closeStreams()
	})
	return p.closeErr
}
