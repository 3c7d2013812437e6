package scan

import (
	"cmp"
	"context"
	"math"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

// Releases asks the registry for the stable releases of an entry's package, and returns them
// oldest first. It installs nothing.
func Releases(ctx context.Context, e corpus.Entry, o Options) ([]string, error) {
	s := newScanner(o)
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	defer s.closeCache()
	if err := s.openCache(); err != nil {
		return nil, err
	}
	e.LastVersions = math.MaxInt32
	releases, err := s.lastVersions(ctx, s.settings().Job(e, ""))
	return releases, cmp.Or(s.err, err)
}
