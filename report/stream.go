package report

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Stream writes reports on a survey without holding the whole survey in memory. Each server is
// passed to every writer and then dropped, except for a summary that is kept for the ranks and
// the overviews. Call Read, WriteFolder or WriteSite, then Print, and then Close.
type Stream struct {
	// Head is the survey without its servers and changes.
	Head grading.Survey
	// Parts yields a survey for each server's name, in order of name, with that
	// server's versions and changes. WriteSite may range over it twice.
	Parts iter.Seq2[*grading.Survey, error]
	// Options must be the options that Print will be given. They decide how much of each
	// server is kept in memory for printing.
	Options Options
	// ScratchDir holds temporary files. If it is empty, the system's folder is used.
	ScratchDir string

	scratch spool.Scratch
	// These fields hold what was kept when the survey was last read. The field servers is nil
	// unless JSON is needed.
	summary *grading.Survey
	figures func() *estimate.Figures
	servers *jsondoc.Servers
}

// Read reads the survey only in order to print it.
func (s *Stream) Read() error { return s.read(s.Head, s.Parts, false) }

// Close removes the temporary files.
func (s *Stream) Close() { s.scratch.Close() }

// read hands each server to the writers, and keeps as much of it as Print needs.
func (s *Stream) read(head grading.Survey, parts iter.Seq2[*grading.Survey, error], needsJSON bool, writers ...func(*rows.Server)) error {
	if s.scratch.Dir = s.ScratchDir; needsJSON || s.Options.Format == FormatJSON {
		s.servers = jsondoc.NewServers(&s.scratch)
		writers = append(writers, func(server *rows.Server) {
			for _, v := range server.History {
				s.servers.Add(v.Unranked())
			}
		})
	}
	head.Servers, head.Changes = []grading.Server{}, []grading.Change{}
	var census estimate.Census
	err := feed(parts, writers, func(part *grading.Survey) {
		for _, server := range part.Servers {
			census.Add(&server)
			// The first server is kept whole, because the text format prints it in full if it
			// turns out to be the only one.
			if !s.Options.Verbose && len(head.Servers) > 0 {
				server = summarize(server, s.Options.Format == FormatSARIF)
			}
			head.Servers = append(head.Servers, server)
		}
		for _, c := range part.Changes {
			c.Server, c.From, c.To, c.Tool = strings.Clone(c.Server), strings.Clone(c.From), strings.Clone(c.To), grading.Optional(strings.Clone(string(c.Tool)))
			head.Changes = append(head.Changes, c)
		}
	})
	head.Rank()
	s.summary, s.figures = &head, sync.OnceValue(census.Figures)
	return err
}

// feed calls visit for each one-server survey in parts, and hands that server to every writer.
// The writers run side by side, and have all finished when it returns.
func feed(parts iter.Seq2[*grading.Survey, error], writers []func(*rows.Server), visit func(*grading.Survey)) error {
	// A short queue lets one writer fall behind for a moment without holding up the rest.
	const queueLength = 8
	var running sync.WaitGroup
	defer running.Wait()
	queues := make([]chan *rows.Server, len(writers))
	for i, write := range writers {
		queues[i] = make(chan *rows.Server, queueLength)
		defer close(queues[i])
		running.Go(func() {
			for server := range queues[i] {
				write(server)
			}
		})
	}
	for part, err := range parts {
		if err != nil {
			return err
		}
		if visit(part); len(part.Servers) > 0 && len(queues) > 0 {
			server := rows.NewServer(part)
			for _, queue := range queues {
				queue <- server
			}
		}
	}
	return nil
}

// summarize drops what only a server's own pages show. It keeps the findings that the survey's
// overviews list, or all of them if allFindings is set, with their tools' names and the
// sentences that they quote. Strings that point into the capture's file are cloned, so that
// the file can be freed.
func summarize(s grading.Server, allFindings bool) grading.Server {
	listed := func(tool *grading.Tool, findings []grading.Finding) (kept []grading.Finding, sentences []string) {
		for _, f := range findings {
			row := rows.Finding{Finding: &f}
			if !allFindings && !row.Class().InFull() {
				continue
			}
			f.Evidence, f.Tools = row.FrontPageEvidence(), nil
			for _, e := range f.Evidence {
				sentences = append(sentences, rows.SentenceOf(tool, e))
			}
			kept = append(kept, f)
		}
		return kept, sentences
	}
	tools := s.Tools
	s.Tools, s.Decisions = nil, nil
	s.Findings, _ = listed(nil, s.Findings)
	for i := range tools {
		if findings, sentences := listed(&tools[i], tools[i].Findings); findings != nil {
			source := &manifest.Tool{Line: tools[i].Source.Line, Description: strings.Clone(strings.Join(sentences, "\n\n"))}
			s.Tools = append(s.Tools, grading.Tool{Name: strings.Clone(tools[i].Name), Effect: tools[i].Effect, Findings: findings, Source: source})
		}
	}
	s.Name, s.Version = strings.Clone(s.Name), strings.Clone(s.Version)
	capture := *s.Capture
	capture.Server, capture.Version, capture.Tools, capture.Stderr = s.Name, s.Version, nil, ""
	capture.Info.Instructions, capture.Info.Capabilities = "", ""
	if whole := capture.Observation; whole != nil {
		// The totals ask only whether each tool answered, and if not, why.
		capture.Observation = &manifest.Observation{Skipped: whole.Skipped, Tools: make([]manifest.ObservedTool, len(whole.Tools))}
		for i, tool := range whole.Tools {
			capture.Observation.Tools[i] = manifest.ObservedTool{Skipped: tool.Skipped, Calls: rows.SummarizeCalls(tool.Calls)}
		}
	}
	s.Capture = &capture
	return s
}

// split yields a survey that is in memory one server at a time, as Stream.Parts does.
func split(s *grading.Survey) iter.Seq2[*grading.Survey, error] {
	parts := map[string]*grading.Survey{}
	for _, server := range s.Servers {
		if parts[server.Name] == nil {
			parts[server.Name] = &grading.Survey{ConfirmedOnly: s.ConfirmedOnly}
		}
		parts[server.Name].Servers = append(parts[server.Name].Servers, server)
	}
	for _, c := range s.Changes {
		if part := parts[c.Server]; part != nil {
			part.Changes = append(part.Changes, c)
		}
	}
	return func(yield func(*grading.Survey, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			if !yield(parts[name], nil) {
				return
			}
		}
	}
}
