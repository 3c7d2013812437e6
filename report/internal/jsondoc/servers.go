package jsondoc

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Servers stores the JSON of each version of each server. The ranks are not known until every
// server is graded, so they are inserted when the JSON is read back.
type Servers struct {
	spool *spool.Spool
	spans []spool.Span
}

// NewServers returns an empty list.
func NewServers(scratch *spool.Scratch) *Servers { return &Servers{spool: scratch.New()} }

// Add appends the JSON of v, which must be a grading.Server with no rank, or a struct that
// embeds one first.
func (s *Servers) Add(v any) {
	s.spans = append(s.spans, s.spool.Add(func(w io.Writer) error {
		data, err := Compact(v)
		_, _ = w.Write(data) // The spool keeps its own errors.
		return err
	}))
}

// Ranked returns the JSON of the ith value that was added, with the server's rank inserted. It
// overwrites buffer, so that a caller who passes the last result back allocates nothing.
func (s *Servers) Ranked(buffer []byte, i, rank int) ([]byte, error) {
	data, err := s.spool.AppendTo(buffer[:0], s.spans[i])
	if err != nil || rank == 0 {
		return data, err
	}
	// The rank goes just before the coverage field. This text cannot match inside a JSON
	// string, because quotes are escaped there.
	at := bytes.Index(data, []byte(`,"coverage":`))
	return slices.Insert(data, at, []byte(`,"rank":`+strconv.Itoa(rank))...), nil
}
