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

// A trial holds the strongest layers that work on this machine, and the reason why stronger
// ones did not.
type trial struct {
	layers   layers
	obstacle string
	// lacksProc says that the kernel refused to mount /proc in the sandbox.
	lacksProc bool
}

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

// tryCandidates finds the strongest layers that work by trying each set in turn, since hosts
// forbid namespaces in too many ways to look up. It fails if the scanner was temporarily out
// of files, processes or memory.
func tryCandidates() (trial, error) {
	base := layers{Landlock: warden.LandlockVersion(), Seccomp: warden.SeccompAvailable()}
	var obstacle string
	for _, l := range candidates(base) {
		lacksProc, err := try(l)
		if err == nil {
			return trial{l, obstacle, lacksProc}, nil
		}
		obstacle = cmp.Or(obstacle, strings.TrimPrefix(err.Error(), "starting the sandbox: "))
		if exhausted(err) {
			return trial{obstacle: obstacle}, err
		}
	}
	return trial{obstacle: obstacle}, nil
}

// candidates lists the layers to try, best first.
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
	if err := p.spawn(context.Background(), plan, theirs, nil); err != nil {
		return false, err
	}
	return p.lacksProc, p.release()
}

func machineLacksProc() bool {
	found, _ := machine()
	return found.lacksProc
}

func machineLayers() layers {
	found, _ := machine()
	return found.layers
}

func machineObstacle() string {
	found, _ := machine()
	return cmp.Or(found.obstacle, "the kernel lacks a feature") + "; docs/sandbox.md names the host settings that help"
}

func layersFor(s Spec) (layers, error) {
	if !s.confined() {
		return layers{}, nil
	}
	found, err := machine()
	if s.Network {
		found.layers.Namespaces &^= unix.CLONE_NEWNET
	}
	return found.layers, err
}

func privateNetwork(l layers) bool { return l.Namespaces&unix.CLONE_NEWNET != 0 }

// protections returns which protections the layers give this Spec, and the names of the
// layers.
func protections(l layers, s Spec) (guarded map[string]bool, means []string) {
	if l.Namespaces != 0 {
		means = append(means, "namespaces")
	}
	if l.Landlock > 0 {
		means = append(means, "landlock")
	}
	if l.Seccomp {
		means = append(means, "seccomp")
	}
	return map[string]bool{
		// Before its third version, Landlock lets any file be truncated.
		guardsFiles:      l.Namespaces != 0 || l.Landlock >= 3,
		guardsNetwork:    privateNetwork(l) || l.Seccomp && !s.Relay,
		guardsSockets:    l.Seccomp || l.ScopesSockets(),
		guardsProcesses:  l.Namespaces != 0,
		guardsPrivileges: l.AsNobody || l.Any() && !hostRoot(),
		guardsSyscalls:   l.Seccomp,
	}, means
}
