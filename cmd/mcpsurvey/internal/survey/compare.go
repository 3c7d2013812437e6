package survey

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Side is one side of a comparison, with the path that it was loaded from.
type Side struct {
	Index
	Path string
}

// Diff lists what changed from before to after. Vocabulary files take the place of the stored ones.
func Diff(ctx context.Context, before, after Side, vocabulary []string) ([]grading.Change, error) {
	if err := align(&before, &after); err != nil {
		return nil, err
	}
	// Both sides are graded with the same vocabulary and decisions. Otherwise a difference in
	// those would look like a change in a server.
	both := &runs.Record{}
	mergeRecord(both, before.Record)
	mergeRecord(both, after.Record)
	if after.ID != "" {
		both.Corrections, both.Vocabulary = after.Corrections, after.Vocabulary
	}
	both.Started = cmp.Or(after.Started, before.Started)
	if err := UseVocabulary(both, vocabulary); err != nil {
		return nil, err
	}
	grader, err := Grader(both)
	if err != nil {
		return nil, err
	}
	was, now := byServer(before.captures), byServer(after.captures)
	servers := maps.Clone(was)
	maps.Copy(servers, now)
	for _, name := range slices.Concat(before.unscanned(after), after.unscanned(before)) {
		delete(servers, name)
	}
	return Interruptible(ctx, func() ([]grading.Change, error) {
		changes := []grading.Change{}
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			if unchanged(was[name], now[name]) {
				continue
			}
			old, oldErr := gradeVersions(grader, was[name])
			current, err := gradeVersions(grader, now[name])
			if err := cmp.Or(oldErr, err); err != nil {
				return nil, err
			}
			changes = append(changes, drift.Changes(drift.Options{Grader: grader, Old: old, New: current})...)
		}
		return changes, nil
	})
}

func (s Side) isOneManifest() bool {
	info, err := os.Stat(s.Path)
	return s.ID == "" && (err != nil || !info.IsDir())
}

// align makes the two sides comparable. Two single manifests are given the same server name.
// If one manifest is compared with a run or a folder, the other servers there are dropped.
func align(before, after *Side) (err error) {
	one, many := before, after
	switch {
	case before.isOneManifest() && after.isOneManifest():
		before.captures[0], err = before.captures[0].renamed(after.captures[0].Server, false)
		return err
	case after.isOneManifest():
		one, many = after, before
	case !before.isOneManifest():
		return nil
	}
	name := one.captures[0].Server
	many.captures = slices.DeleteFunc(many.captures, func(c capture) bool { return c.Server != name })
	if len(many.captures) == 0 {
		return fmt.Errorf("%s has no server named %q to compare %s with; name one of its captures instead",
			many.Path, name, cmp.Or(one.captures[0].path, "the manifest"))
	}
	return nil
}

// unscanned names the servers that this side was not asked to scan. If its scan was killed, it
// names those of the other side that the scan did not reach.
func (s Side) unscanned(other Side) []string {
	if !s.unfinished() {
		return s.LeftOut
	}
	reached := byServer(s.captures)
	var names []string
	for _, c := range other.captures {
		if reached[c.Server] == nil {
			names = append(names, c.Server)
		}
	}
	return names
}

// Browse holds the options of a command that reads captures and writes no run.
type Browse struct {
	// Servers names the servers to read. If it is empty, all are read.
	Servers []string
	// Vocabulary files take the place of the stored ones.
	Vocabulary []string
	Stdin      io.Reader
	// Warn is called for captures that cannot be read. Those are left out.
	Warn func(format string, args ...any)
}

// Load indexes the run or the manifests at path, without the captures of earlier runs.
func (b Browse) Load(ctx context.Context, path string) (x Index, err error) {
	if run, openErr := runs.Open(path); openErr != nil {
		x, err = Load(ctx, []string{path}, b.Stdin)
	} else if x, err = Interruptible(ctx, func() (Index, error) { return FromRun(run) }); x.Record != nil && err != nil {
		b.Warn("some captures cannot be read and are left out: %v", err)
		err = nil
	}
	if err != nil {
		return x, err
	}
	x.WarnUnfinished(b.Warn)
	x.Compared = nil
	x = x.Only(func(server string) bool { return len(b.Servers) == 0 || slices.Contains(b.Servers, server) })
	return x, UseVocabulary(x.Record, b.Vocabulary)
}
