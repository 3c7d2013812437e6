package scan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// job is one version of one entry: one result.
type job struct {
	*corpus.Entry
	// requested is the version as asked, and resolved the one installed.
	requested, resolved string
	// installed is the package's folder.
	installed string
	// earlier is set if the job was done before, and unplanned if it cannot be done.
	earlier   *manifest.Manifest
	unplanned error

	lease   *protocol.Lease
	capture *manifest.Manifest
}

func isPackage(e *corpus.Entry) bool { return e.Kind.IsPackage() }

func (j *job) timeout() time.Duration { return positive(j.Timeout, defaultTimeout) }

func (j *job) installTimeout() time.Duration {
	return positive(j.InstallTimeout, defaultInstallTimeout)
}

func (j *job) limits() protocol.Limits {
	return protocol.Limits{
		MessageBytes: positive(j.Limits.MessageBytes, defaultMessageBytes),
		ServerBytes:  positive(j.Limits.ServerBytes, defaultServerBytes),
		Tools:        positive(j.Limits.Tools, defaultTools),
		Depth:        min(positive(j.Limits.Depth, manifest.DefaultMaxDepth), 9000),
	}
}

// plan expands entries into jobs, and pairs them with the captures to keep.
func (s *scanner) plan(ctx context.Context, entries []corpus.Entry) []*job {
	kept := map[string]map[string]*manifest.Manifest{}
	for _, m := range s.Earlier {
		if m.Status == manifest.OK || m.Status != manifest.Cancelled && !s.RetryFailed {
			if kept[m.Server] == nil {
				kept[m.Server] = map[string]*manifest.Manifest{}
			}
			kept[m.Server][m.Origin.Requested] = m
		}
	}
	if slices.ContainsFunc(entries, func(e corpus.Entry) bool { return isPackage(&e) && len(e.Unset) == 0 }) {
		if err := s.openCache(); err != nil {
			s.abort(err)
		}
	}

	expanded := make([][]*job, len(entries))
	var pool errgroup.Group
	pool.SetLimit(s.InstallJobs)
	for i := range entries {
		e := &entries[i]
		if isPackage(e) && e.LastVersions > 0 {
			pool.Go(func() error {
				expanded[i] = s.recentVersions(ctx, e, kept[e.Name])
				return nil
			})
		} else {
			expanded[i] = versionJobs(e, e.Versions)
		}
	}
	_ = pool.Wait() // failures are in the jobs

	jobs := slices.Concat(expanded...)
	for _, j := range jobs {
		j.earlier = kept[j.Name][j.requested]
	}
	s.total = len(jobs)
	return jobs
}

func versionJobs(e *corpus.Entry, versions []string) (jobs []*job) {
	if !isPackage(e) {
		return []*job{{Entry: e}}
	}
	if len(versions) == 0 {
		versions = []string{"latest"}
	}
	for i, version := range versions {
		if !slices.Contains(versions[:i], version) {
			jobs = append(jobs, &job{Entry: e, requested: version})
		}
	}
	return jobs
}

// recentVersions asks the registry. If that is no use, one job stands for all versions.
func (s *scanner) recentVersions(ctx context.Context, e *corpus.Entry, kept map[string]*manifest.Manifest) (jobs []*job) {
	all := &job{Entry: e, requested: fmt.Sprintf("last %d", e.LastVersions)}
	jobs = []*job{all}
	if kept[all.requested] != nil || len(e.Unset) > 0 || ctx.Err() != nil {
		return jobs
	}
	defer func() {
		if cause := recover(); cause != nil {
			all.unplanned = &panicError{cause}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, all.installTimeout())
	defer cancel()
	request, done := s.request(all)
	defer done()
	versions, err := s.packages.Versions(ctx, request, e.LastVersions)
	if err == nil {
		return versionJobs(e, slices.Concat(versions, e.Versions))
	}
	all.unplanned = s.installFailure(ctx, all, err)
	// An outage must not cost a resumed scan the versions that it has.
	var have []string
	for _, m := range s.Earlier {
		if kept[m.Origin.Requested] == m {
			have = append(have, m.Origin.Requested)
		}
	}
	switch {
	case len(have) >= e.LastVersions:
		return versionJobs(e, have)
	case len(have) > 0:
		return append(versionJobs(e, have), all)
	}
	return jobs
}
