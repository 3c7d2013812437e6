package survey

import (
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Listed indexes the captures that a run's record lists, without reading any. It is much quicker
// than FromRun when few of them are needed. The record of an unfinished run lists none.
func Listed(run *runs.Run) Index {
	x := Index{Record: &run.Record}
	for _, listing := range run.Captured {
		x.captures = append(x.captures, capture{Listing: listing, read: func() (*manifest.Manifest, error) { return run.Capture(listing) }})
	}
	return x
}

// Names returns the names of the servers that have a capture, sorted.
func (x Index) Names() []string { return slices.Sorted(maps.Keys(byServer(x.captures))) }

// Only returns an index of the wanted servers, which has no earlier captures to compare them with.
func (x Index) Only(wanted func(server string) bool) Index {
	return Index{Record: x.Record, captures: slices.DeleteFunc(slices.Clone(x.captures), func(c capture) bool { return !wanted(c.Server) })}
}

// Earlier returns an index of the captures that x is compared with.
func (x Index) Earlier() Index { return Index{Record: x.Record, captures: x.previous} }
