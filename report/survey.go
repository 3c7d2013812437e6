package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/markdown"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/sarif"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Survey prints a survey. As text, one server gets its scorecard and several
// get a ranking.
func Survey(w io.Writer, s *grading.Survey, o Options) error {
	stream := Stream{summary: s, figures: func() *estimate.Figures { return estimate.Of(s) }}
	defer stream.Close()
	if o.Format == FormatJSON {
		stream.servers = jsondoc.NewServers(&stream.scratch)
		for _, server := range s.Servers {
			server.Rank = 0
			stream.servers.Add(server)
		}
	}
	return stream.Print(w, o)
}

// Print prints what Survey would, for the survey as it was last read or written.
// After WriteSite, that is the public survey.
func (s *Stream) Print(w io.Writer, o Options) error {
	switch o.Format {
	case FormatJSON:
		return s.printJSON(w)
	case FormatSARIF:
		return surveySARIF(w, s.summary, o)
	case FormatMarkdown:
		return markdown.Standalone(w, rows.New(s.summary, true).With(s.figures()))
	default:
		return surveyText(w, s.summary, o)
	}
}

// printJSON writes a small survey as indented JSON, for a person to read. A large survey is
// written with one server on each line, so that the whole document is never in memory.
func (s *Stream) printJSON(w io.Writer) error {
	const maxIndented = 5000
	size := len(s.summary.Servers)
	for i := range s.summary.Servers {
		size += s.summary.Servers[i].Counts.Tools
	}
	if size > maxIndented {
		return s.printJSONLines(w)
	}
	var lines bytes.Buffer
	if err := s.printJSONLines(&lines); err != nil {
		return err
	}
	return jsondoc.Write(w, json.RawMessage(lines.Bytes()))
}

// surveyHead is a survey with its estimates and without its servers. Its empty Servers field
// overrides that of the embedded survey.
type surveyHead struct {
	*grading.Survey
	Funnel    estimate.Funnel   `json:"funnel,omitzero"`
	Estimates []estimate.Share  `json:"estimates,omitempty"`
	Accuracy  estimate.Accuracy `json:"measured_accuracy,omitzero"`
	Servers   [0]struct{}       `json:"servers"`
}

func (s *Stream) printJSONLines(w io.Writer) error {
	head, figures := surveyHead{Survey: s.summary}, s.figures()
	// Estimates are left out for a single server, where they would only distract from the
	// result of the check command.
	if figures.Funnel.Listed > 1 {
		head.Funnel, head.Estimates, head.Accuracy = figures.Funnel, figures.Shares(), estimate.Measured()
	}
	data, err := jsondoc.Compact(head)
	if err != nil {
		return err
	}
	// Servers is the last field, so the closing brackets can be cut off and the servers
	// appended. Write errors are ignored here, because Flush returns the first one.
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(bytes.TrimSuffix(data, []byte("]}")))
	separator := "\n"
	for i := range s.summary.Servers {
		if data, err = s.servers.Ranked(data, i, s.summary.Servers[i].Rank); err != nil {
			return err
		}
		if family := figures.Families[i]; family != "" {
			// A family is a hash in hexadecimal, so it needs no escaping.
			data = append(bytes.TrimSuffix(data, []byte("}")), `,"family":"`+family+`"}`...)
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(data)
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

func surveySARIF(w io.Writer, s *grading.Survey, o Options) error {
	options := sarif.Options{Version: o.Version, Base: o.Base, Groups: []string{"hints", "advisory"}, IncludeSuppressed: o.IncludeSuppressed}
	var results []sarif.Finding
	for i := range s.Servers {
		server := &s.Servers[i]
		name := withVersion(server.Name, server.Version)
		if server.Status != manifest.OK {
			options.Failures = append(options.Failures, name+": "+string(server.Status)+": "+server.Error)
		}
		if warning := (&rows.Version{Server: server}).PartialWarning(); warning != "" {
			options.Warnings = append(options.Warnings, name+": "+warning)
		}
		for tool, f := range server.AllFindings() {
			result := sarif.Finding{
				Rule: f.Rule, Severity: f.Severity, Advisory: f.Advisory, Fingerprint: f.Fingerprint,
				Message: name + ": " + f.Message, Subject: server.Name,
				File: cmp.Or(server.Capture.File, o.Anchor, text.FileName(server.Name)),
			}
			if f.Question != "" {
				result.Message += " " + f.Question
			} else if f.Fix != "" && !f.Lead() {
				result.Message += " Suggested annotations: " + plainBlock(f.Fix)
			}
			if tool != nil {
				result.Subject += "/" + tool.Name
				if server.Capture.File != "" {
					result.Line = tool.Source.Line
				}
			}
			switch {
			case f.Withdrawn():
				result.Suppressed = "Withdrawn: " + f.Correction.Reason
			case f.Closed:
				result.Suppressed = "Closed by a language model that passed the exam."
			case f.Baselined:
				result.Suppressed = "Accepted by the baseline."
			}
			results = append(results, result)
		}
	}
	return sarif.Write(w, results, options)
}

// plainBlock returns a fix's JSON without its braces, since braces have a special meaning in a
// SARIF message.
func plainBlock(fix manifest.JSON) string {
	return string(bytes.Trim([]byte(fix), "{}")) + "."
}
