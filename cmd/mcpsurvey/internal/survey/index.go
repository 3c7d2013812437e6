// Package survey is the pipeline that commands share. It indexes captures, grades
// and compares them one server at a time, and writes the run folder or the site.
package survey

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Index is everything that a survey rests on: a record, and where to find each
// capture. It holds no tools, so it is small however large the survey is.
type Index struct {
	// Record points to the run's own record if the index is of a single run, so a change to it
	// changes the run.
	*runs.Record
	captures []capture
	// previous are the earlier captures that these are compared with.
	previous []capture
}

// capture is what an index knows of a capture without reading it again.
type capture struct {
	// Listing holds the capture's server, its status, and the name of its file in a run.
	runs.Listing
	version string
	// path is the file that the capture is read from. It is empty for standard input.
	path string
	// contents is a hash. It is equal for captures that list the same tools with the same
	// code, if both or neither were made with --observe.
	contents uint64
	read     func() (*manifest.Manifest, error)
}

var contentsSeed = maphash.MakeSeed()

// indexed returns the index entry for m. The function read must be able to load m again.
func indexed(m *manifest.Manifest, read func() (*manifest.Manifest, error)) capture {
	var contents maphash.Hash
	contents.SetSeed(contentsSeed)
	maphash.WriteComparable(&contents, m.Observation != nil)
	if m.Code != nil {
		for _, tool := range m.Code.Tools {
			maphash.WriteComparable(&contents, tool.Hash)
		}
	}
	for i := range m.Tools {
		maphash.WriteComparable(&contents, m.Tools[i].Raw)
	}
	// The strings are cloned, because each would otherwise keep the whole file in memory.
	listing := runs.Listing{Server: strings.Clone(m.Server), Status: m.Status, File: m.FileName()}
	return capture{listing, strings.Clone(m.Version), m.File, contents.Sum64(), read}
}

// held returns an index entry that keeps m in memory, for a capture that will not be read from
// a file again.
func held(m *manifest.Manifest) capture {
	return indexed(m, func() (*manifest.Manifest, error) { return new(*m), nil })
}

// stored returns an index entry that reads m from its file again whenever it is needed.
func stored(m *manifest.Manifest) capture {
	path := m.File
	return indexed(m, func() (*manifest.Manifest, error) { return runs.ReadManifest(path) })
}

// renamed returns c as a capture of another server. If byVersion is true, the
// version becomes part of the name of its file in a run.
func (c capture) renamed(server string, byVersion bool) (capture, error) {
	read := func() (*manifest.Manifest, error) {
		m, err := c.read()
		if err != nil {
			return nil, err
		}
		if m.Server = server; byVersion {
			m.Origin.Requested = m.Version
		}
		return m, nil
	}
	m, err := read()
	if err != nil {
		return c, err
	}
	return indexed(m, read), nil
}

// Of indexes captures that are in memory.
func Of(r *runs.Record, captures ...*manifest.Manifest) Index {
	x := Index{Record: r}
	for _, m := range captures {
		x.captures = append(x.captures, held(m))
	}
	return x
}

// FromRun indexes a run. Files that cannot be read are left out of the index and listed in the
// error.
func FromRun(run *runs.Run) (Index, error) {
	captures, previous, err := run.Files()
	x := Index{Record: &run.Record}
	var captureErr, previousErr error
	x.captures, captureErr = indexFiles(captures)
	x.previous, previousErr = indexFiles(previous)
	return x, errors.Join(err, captureErr, previousErr)
}

// indexFiles reads each file once, so that a damaged one is found before anything is written.
func indexFiles(files []runs.File) ([]capture, error) { return readFiles(files, stored) }

// readFiles returns what keep makes of each file's capture. The files that cannot be read are
// left out, and listed in the error.
func readFiles[T any](files []runs.File, keep func(*manifest.Manifest) T) ([]T, error) {
	all, problems := make([]T, len(files)), make([]error, len(files))
	inParallel(len(files), func(i int) {
		var m *manifest.Manifest
		if m, problems[i] = files[i].Read(); problems[i] == nil {
			all[i] = keep(m)
		}
	})
	read := all[:0]
	for i, problem := range problems {
		if problem == nil {
			read = append(read, all[i])
		}
	}
	return read, errors.Join(problems...)
}

func inParallel(n int, work func(i int)) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		workers.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = workers.Wait() // No worker returns an error.
}

// Manifests reads every capture into memory.
func (x Index) Manifests() ([]*manifest.Manifest, error) { return readAll(x.captures) }

func readAll(captures []capture) (manifests []*manifest.Manifest, err error) {
	manifests = make([]*manifest.Manifest, len(captures))
	for i, c := range captures {
		if manifests[i], err = c.read(); err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

func byServer(captures []capture) map[string][]capture {
	groups := map[string][]capture{}
	for _, c := range captures {
		groups[c.Server] = append(groups[c.Server], c)
	}
	return groups
}

// Interruptible calls work, but returns as soon as ctx ends, even if work is blocked on a pipe
// or busy with a large file. In that case work keeps running in the background, so it must not
// write anything.
func Interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, nothing T
	if err := ctx.Err(); err != nil {
		return nothing, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = recovered(work)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, ctx.Err()
	}
}

// recovered turns a panic into an error, so that the command still ends with its own exit code.
func recovered[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrInternal, cause, debug.Stack())
		}
	}()
	return work()
}
