package hosts

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/tree"
)

const workflowDir = ".github/workflows"

func (r *reader) workflows() error {
	names, err := r.tree.List(workflowDir)
	if refusal, refused := errors.AsType[tree.Refusal](err); refused {
		r.folderProblem(workflowDir, refusal.Error())
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range names {
		if ext := path.Ext(name); ext != ".yml" && ext != ".yaml" {
			continue
		}
		f := &hostconfig.File{Path: path.Join(workflowDir, name)}
		if found, err := f.Load(r.tree, doc.YAML); err != nil {
			return err
		} else if found {
			r.jobs(f)
			r.finish(f)
		}
	}
	return nil
}

func (r *reader) jobs(f *hostconfig.File) {
	// These limits are needed because YAML aliases let a small file expand to very many keys.
	const maxJobs, maxKeys = 1000, 100
	shared := f.Root.Get("permissions")
	jobs := f.Expect(f.Root.Get("jobs"), doc.Table).Fields()
	if len(jobs) == 0 && shared != nil {
		jobs = []*doc.Node{{Line: shared.Line}}
	}
	for i, job := range jobs {
		if i >= maxJobs || len(job.Fields()) > maxKeys || job.Get("<<") != nil {
			f.Problem(job.Line, "the workflow has a merge key or more jobs or keys than GitHub takes; write each job out")
			return
		}
		permissions := cmp.Or(job.Get("permissions"), shared)
		out := facts.Job{Place: place(f, cmp.Or(permissions, job)), Name: job.Key, From: "job", Writes: []string{}}
		switch permissions {
		case nil:
			out.From = "repository"
		case shared:
			out.From = "workflow"
		}
		switch {
		case permissions.Scalar() == "write-all":
			out.Writes = []string{"write-all"}
		case permissions.Scalar() == "read-all":
		case len(permissions.Fields()) > maxKeys || permissions.Get("<<") != nil:
			f.Problem(permissions.Line, "permissions has a merge key or more scopes than exist; write each scope out")
		default:
			for _, scope := range f.Expect(permissions, doc.Table).Fields() {
				if scope.Text == "write" {
					out.Writes = append(out.Writes, hostconfig.Shown(scope.Key))
				}
			}
		}
		slices.Sort(out.Writes)
		r.grants.Jobs = append(r.grants.Jobs, out)
	}
}
