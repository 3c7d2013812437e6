package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

const (
	leastNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID
	allNamespaces   = leastNamespaces | unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
)

var machine = onceItWorks(tryCandidates)

// onceItWorks is sync.OnceValues, except that it does not remember a failure.
func onceItWorks[T any](f func() (T, error)) func() (T, error) {
	var mu sync.Mutex
	var value T
	var known bool
	return func() (_ T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !known {
			value, err = f()
			known = err == nil
		}
		return value, err
	}
}

// tryCandidates finds the strongest set of protections that works by trying each set in turn,
// since hosts forbid namespaces in too many ways to look up. It fails if the scanner was
// temporarily out of files, processes or memory.
func tryCandidates() (trial, error) {
	base := layers{Landlock: warden.LandlockVersion(), Seccomp: warden.SeccompAvailable()}
	const advice = "; docs/sandbox.md names the host settings that help"
	var obstacle string
	for _, l := range candidates(base) {
		lacksProc, err := try(l)
		if err == nil {
			return trial{l, cmp.Or(obstacle, "the kernel lacks a feature"+advice), lacksProc}, nil
		}
		obstacle = cmp.Or(obstacle, strings.TrimPrefix(err.Error(), "starting the sandbox: ")+advice)
		if exhausted(err) {
			return trial{obstacle: obstacle}, err
		}
	}
	return trial{obstacle: obstacle}, nil
}

// candidates lists the sets of protections to try, best first.
func candidates(base layers) []layers {
	sets := []uintptr{allNamespaces, allNamespaces &^ unix.CLONE_NEWNET, leastNamespaces | unix.CLONE_NEWUSER}
	users := []bool{false}
	if os.Geteuid() == 0 {
		// Root may be allowed the other namespaces even where user namespaces are turned off.
		sets = slices.Insert(sets, 1, allNamespaces&^unix.CLONE_NEWUSER)
		users = []bool{true, false}
	}
	var all []layers
	for _, asNobody := range users {
		for _, namespaces := range sets {
			all = append(all, layers{Namespaces: namespaces, AsNobody: asNobody, Landlock: base.Landlock, Seccomp: base.Seccomp})
		}
	}
	return append(all, base, layers{Seccomp: base.Seccomp}, layers{Landlock: base.Landlock})
}

// try builds a sandbox and starts nothing in it.
func try(l layers) (lacksProc bool, err error) {
	p, theirs, err := newProcess()
	if err != nil {
		return false, err
	}
	defer p.closeStreams()
	defer closeAll(theirs[:]...)
	plan := warden.Plan{Layers: l, View: newViewer(systemPaths(false)).view(), Limits: warden.Limits{ScratchBytes: DefaultScratchBytes}}
	if err := p.spawn(context.Background(), plan, theirs, nil, nil); err != nil {
		return false, err
	}
	return p.lacksProc, p.release()
}
