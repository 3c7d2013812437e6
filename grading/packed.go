package grading

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// gradePacked grades a packed manifest. The result keeps none of its unpacked
// text, and its tools' evidence is packed too.
func (g *Grader) gradePacked(packed *manifest.Manifest) Server {
	s := g.Server(packed.Unpacked())
	s.pointTo(packed)
	var plain []byte
	for i := range s.Tools {
		t := &s.Tools[i]
		plain = appendEvidence(appendEvidence(plain, t.Evidence), t.ReachEvidence)
		t.Evidence, t.ReachEvidence = nil, nil
	}
	s.Packed = slices.Clone(s2.EncodeBetter(nil, plain))
	for _, f := range s.AllFindings() {
		f.Evidence = detached(f.Evidence)
	}
	return s
}

// detached copies the quotations, which would otherwise keep the whole text in memory.
func detached(evidence []Evidence) []Evidence {
	if len(evidence) == cap(evidence) && !slices.ContainsFunc(evidence, func(e Evidence) bool { return e.Path != "" || e.Text != "" }) {
		return evidence
	}
	evidence = slices.Clone(evidence)
	for i := range evidence {
		e := &evidence[i]
		e.Where, e.Path, e.Text = strings.Clone(e.Where), strings.Clone(e.Path), strings.Clone(e.Text)
	}
	return evidence
}

// Unpacked returns s unless it was graded from a packed manifest. It then
// returns a copy whose tools have their whole Source and all their evidence.
func (s *Server) Unpacked() *Server {
	if s.Packed == nil {
		return s
	}
	unpacked := s.WithEvidence()
	unpacked.Packed = nil
	unpacked.pointTo(s.Capture.Unpacked())
	return unpacked
}

// WithEvidence is Unpacked for a caller that does not read the tools' Source, and costs less.
func (s *Server) WithEvidence() *Server {
	if s.Packed == nil {
		return s
	}
	plain, err := s2.Decode(nil, s.Packed)
	if err != nil {
		panic("grading: Packed was not made by grading: " + err.Error())
	}
	unpacked := *s
	unpacked.Tools = slices.Clone(s.Tools)
	stored := evidenceReader{bytes: plain, text: string(plain)}
	for i := range unpacked.Tools {
		// Evidence that was put in after grading stands in place of what is stored.
		if t, effect, reach := &unpacked.Tools[i], stored.next(), stored.next(); t.Evidence == nil {
			t.Evidence, t.ReachEvidence = effect, reach
		}
	}
	return &unpacked
}

// pointTo moves s to another form of its capture, which has the same tools in the same order.
func (s *Server) pointTo(capture *manifest.Manifest) {
	moved := make(map[*manifest.Tool]*manifest.Tool, len(capture.Tools))
	for i := range capture.Tools {
		moved[&s.Capture.Tools[i]] = &capture.Tools[i]
	}
	for i := range s.Tools {
		s.Tools[i].Source = moved[s.Tools[i].Source]
	}
	s.Capture = capture
}

func (e *Evidence) fields() [6]*string {
	return [...]*string{&e.Source, &e.Rule, &e.Where, &e.Path, &e.Text, &e.Note}
}

// appendEvidence writes a count, and then each field with its length before it.
func appendEvidence(out []byte, evidence []Evidence) []byte {
	out = binary.AppendUvarint(out, uint64(len(evidence)))
	for i := range evidence {
		for _, field := range evidence[i].fields() {
			out = append(binary.AppendUvarint(out, uint64(len(*field))), *field...)
		}
	}
	return out
}

// evidenceReader reads what appendEvidence wrote. Its bytes and text are the same.
type evidenceReader struct {
	bytes []byte
	text  string
	at    int
}

func (r *evidenceReader) number() int {
	n, size := binary.Uvarint(r.bytes[r.at:])
	r.at += size
	return int(n)
}

func (r *evidenceReader) next() []Evidence {
	evidence := make([]Evidence, r.number())
	for i := range evidence {
		for _, field := range evidence[i].fields() {
			length := r.number()
			*field = r.text[r.at : r.at+length]
			r.at += length
		}
	}
	return evidence
}
