package jsondoc

import (
	"bytes"
	"io"
	"strconv"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Servers holds a JSON value for each version of each server until its rank is known.
type Servers struct {
	spool *spool.Spool
	spans []spool.Span
}

// NewServers returns an empty list.
func NewServers(scratch *spool.Scratch) *Servers { return &Servers{spool: scratch.New()} }

// Add appends v, which is a grading.Server without a rank or begins with one.
func (s *Servers) Add(v any) {
	s.spans = append(s.spans, s.spool.Add(func(w io.Writer) error {
		data, err := Compact(v)
		_, _ = w.Write(data) // The spool keeps its own errors.
		return err
	}))
}

// Ranked returns the value that was added in place i, with the rank of server put in.
func (s *Servers) Ranked(i int, server *grading.Server) ([]byte, error) {
	data, err := s.spool.Bytes(s.spans[i])
	if server.Rank == 0 {
		return data, err
	}
	// This field follows the rank. Its text cannot occur in a string, where quotes are escaped.
	const next = `,"coverage":`
	return bytes.Replace(data, []byte(next), []byte(`,"rank":`+strconv.Itoa(server.Rank)+next), 1), err
}
