package survey

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/hosts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/grants"
)

// AuditOptions say what an audit compares a repository's agent permissions with. Every field
// is optional.
type AuditOptions struct {
	// Run supplies the servers' tools. BaseRun supplies the tools at the Base revision, if
	// those are different.
	Run, BaseRun Index
	// Base is a Git revision and Baseline a file. At most one is set.
	Base, Baseline string
}

// Audit judges the repository in dir.
func Audit(ctx context.Context, dir string, o AuditOptions) (*grants.Audit, error) {
	now, err := hosts.Read(ctx, dir, hosts.Options{})
	if err != nil {
		return nil, err
	}
	var against grants.Options
	if o.Run.Record != nil {
		// An audit may learn from the publisher's decisions that a tool writes, but never that
		// it is safer. So decisions that withdraw a finding or accept a tool are ignored, as
		// are models' opinions.
		run := *o.Run.Record
		run.Opinions = nil
		run.Corrections = slices.DeleteFunc(slices.Clone(run.Corrections), func(c facts.Correction) bool { return c.Decision == facts.Withdrawn || c.Decision == facts.Accepted })
		if against.Grader, err = Grader(&run); err != nil {
			return nil, err
		}
	}
	if o.Baseline != "" {
		against.Before, err = readAuditBaseline(o.Baseline)
	} else if o.Base != "" {
		against.Before, err = grantsAtBase(ctx, dir, o, against.Grader)
	}
	if err != nil {
		return nil, err
	}
	return judge(ctx, now, o.Run, against)
}

// judge audits the permissions in g against the tools in x. It grades only the servers that g
// may refer to, so that a large run is never in memory. Without a grader, x is not used.
func judge(ctx context.Context, g *facts.Grants, x Index, against grants.Options) (*grants.Audit, error) {
	if against.Grader == nil {
		return grants.Judge(g, against), nil
	}
	matches, wanted := grants.Matcher(g), map[string]bool{}
	for _, c := range x.captures {
		m, err := c.read()
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		wanted[c.Server] = wanted[c.Server] || matches(m)
	}
	manifests, err := x.Only(func(server string) bool { return wanted[server] }).Manifests()
	if err != nil {
		return nil, err
	}
	if against.Survey, err = against.Grader.SurveyContext(ctx, grading.Run{}, manifests); err != nil {
		return nil, err
	}
	return grants.Judge(g, against), nil
}

func readAuditBaseline(file string) (*grants.Snapshot, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%w; make a baseline with --save-baseline", err)
	}
	snapshot, err := grants.ParseSnapshot(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if snapshot.FormatVersion == 1 {
		hosts.Mask(&snapshot.Grants)
	}
	return snapshot, nil
}

func grantsAtBase(ctx context.Context, dir string, o AuditOptions, grader *grading.Grader) (*grants.Snapshot, error) {
	was, err := hosts.Read(ctx, dir, hosts.Options{Revision: o.Base})
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	if o.BaseRun.Record == nil {
		o.BaseRun = o.Run
	}
	audit, err := judge(ctx, was, o.BaseRun, grants.Options{Grader: grader})
	if err != nil {
		return nil, err
	}
	return audit.Snapshot(), nil
}
