// Package markdown writes the scorecard and the servers' pages.
package markdown

import (
	"bufio"
	"io"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// document writes blocks of Markdown with a blank line between them. Unless
// they say otherwise, its methods take Markdown and escape nothing. Flush reports any write error.
type document struct {
	*bufio.Writer
	survey  *rows.Survey
	started bool
}

func newDocument(w io.Writer, s *rows.Survey) *document {
	return &document{Writer: bufio.NewWriter(w), survey: s}
}

func (d *document) put(parts ...string) {
	for _, part := range parts {
		_, _ = d.WriteString(part)
	}
}

// gap writes the blank line that ends the previous block, if there is one.
func (d *document) gap() {
	if d.started {
		d.put("\n")
	}
	d.started = true
}

// paragraph writes a block of one line, which may be a heading.
func (d *document) paragraph(parts ...string) {
	d.gap()
	d.put(parts...)
	d.put("\n")
}

// table starts a table. A title that ends in a colon aligns its column right.
func (d *document) table(titles ...string) {
	d.gap()
	d.put(md.Header(titles...))
}

func (d *document) row(cells ...string) { d.put(md.Row(cells...)) }

func (d *document) block(language, content string) {
	d.gap()
	d.put(md.Block(language, content))
}

// text writes plain text as a paragraph, unless it is empty.
func (d *document) text(s string) {
	if s != "" {
		d.paragraph(prose(s))
	}
}

// archiveNote warns the reader if this is the permanent copy of a published survey, and links
// to the latest. up is the relative path from the document to that copy's folder.
func (d *document) archiveNote(up string) {
	if issue := d.survey.Issue; issue != nil && issue.Top != "" {
		d.paragraph(rows.ArchiveNote, " See the [latest issue](", up, issue.Top, "scorecard.md).")
	}
}

// list writes facts whose labels and values are plain text.
func (d *document) list(facts []rows.Fact) {
	if len(facts) == 0 {
		return
	}
	d.gap()
	for _, fact := range escaped(facts) {
		d.put("- **", fact.Label, ":** ", fact.Value, "\n")
	}
}

func escaped(facts []rows.Fact) []rows.Fact {
	facts = slices.Clone(facts)
	for i := range facts {
		facts[i] = rows.Fact{Label: prose(facts[i].Label), Value: prose(facts[i].Value)}
	}
	return facts
}

// prose escapes untrusted text, and shortens it if it is very long.
func prose(s string) string { return md.Text(text.Clip(s, rows.MaxTextLength)) }

func toolName(name string) string { return md.Code(rows.Name(name)) }

func version(v string) string { return md.Text(rows.VersionName(v)) }
