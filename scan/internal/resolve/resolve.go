package resolve

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A Resolver expands entries into jobs.
type Resolver struct {
	Settings
	// Earlier holds the captures of an interrupted scan that need not be made again.
	Earlier []*manifest.Manifest
	// Versions asks a registry for the last releases of a job's package, oldest
	// first. Up to Lookups calls run at once.
	Versions func(context.Context, *Job) ([]string, error)
	Lookups  int
}

// Jobs returns the jobs of the entries, in corpus order.
func (r *Resolver) Jobs(ctx context.Context, entries []corpus.Entry) []*Job {
	earlier := map[string][]*manifest.Manifest{}
	for _, m := range r.Earlier {
		earlier[m.Server] = append(earlier[m.Server], m)
	}
	expanded := make([][]*Job, len(entries))
	var pool errgroup.Group
	pool.SetLimit(r.Lookups)
	for i, e := range entries {
		switch {
		case !e.Kind.IsPackage():
			expanded[i] = r.jobsFor(e, []string{""})
		case e.LastVersions > 0:
			pool.Go(func() error {
				expanded[i] = r.lastVersions(ctx, e, earlier[e.Name])
				return nil
			})
		case len(e.Versions) == 0:
			expanded[i] = r.jobsFor(e, []string{"latest"})
		default:
			expanded[i] = r.jobsFor(e, e.Versions)
		}
	}
	_ = pool.Wait() // Failures are in the jobs.

	jobs := slices.Concat(expanded...)
	for _, j := range jobs {
		for _, m := range earlier[j.Name] {
			if m.Origin.Requested == j.Requested {
				j.Earlier = m
			}
		}
	}
	return jobs
}

func (r *Resolver) jobsFor(e corpus.Entry, versions []string) (jobs []*Job) {
	for i, version := range versions {
		if !slices.Contains(versions[:i], version) {
			jobs = append(jobs, r.Job(e, version))
		}
	}
	return jobs
}

// lastVersions asks the registry which versions an entry with last_versions has.
// If the registry cannot say, a single job stands for all of them.
func (r *Resolver) lastVersions(ctx context.Context, e corpus.Entry, earlier []*manifest.Manifest) (jobs []*Job) {
	all := r.Job(e, fmt.Sprintf("last %d", e.LastVersions))
	jobs = []*Job{all}
	var captured []string
	for _, m := range earlier {
		captured = append(captured, m.Origin.Requested)
	}
	if slices.Contains(captured, all.Requested) || len(e.Unset) > 0 || ctx.Err() != nil {
		return jobs
	}
	defer func() {
		if cause := recover(); cause != nil {
			all.Err = &PanicError{cause}
		}
	}()
	var versions []string
	if versions, all.Err = r.Versions(ctx, all); all.Err == nil {
		return r.jobsFor(e, slices.Concat(versions, e.Versions))
	}
	// An outage must not cost a resumed scan the versions that it already has.
	if len(captured) >= e.LastVersions {
		return r.jobsFor(e, captured)
	}
	return append(r.jobsFor(e, captured), all)
}
