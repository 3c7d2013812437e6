// Package terminal lays out text for a terminal. It escapes everything that it prints, so
// callers can pass it untrusted text from a server.
package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Style is the parameter of an ANSI escape sequence for colour or weight. Styles only add
// emphasis, so the output must mean the same without them.
type Style string

// The styles in use.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Span is a piece of text in one style.
type Span struct {
	Text  string
	Style Style
}

// Text returns an unstyled span.
func Text(s string) Span { return Span{Text: s} }

// Of returns a span in the style.
func (s Style) Of(content string) Span { return Span{content, s} }

// Signal colours a grade, severity, verdict or outcome by how bad it is.
func Signal(word string) Span {
	switch word {
	case "A", "B", "pass", "consistent", "ok":
		return Green.Of(word)
	case "C", "warn", "medium", "hold", "undeclared", "over-declared":
		return Yellow.Of(word)
	case "D", "F", "fail", "high", "critical", "decline", "under-declared", "regression":
		return Red.Of(word)
	}
	return Text(word)
}

// Printer buffers its output. Flush reports the first error.
type Printer struct {
	out   *bufio.Writer
	color bool
	width int
}

// New returns a printer that wraps prose at width columns, or at 100 if it is 0.
func New(w io.Writer, color bool, width int) *Printer {
	return &Printer{bufio.NewWriter(w), color, max(40, min(cmp.Or(width, 100), 120))}
}

// Flush writes what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }

func (p *Printer) write(s string) { _, _ = p.out.WriteString(s) } // Flush reports it.

func (p *Printer) styled(safe string, style Style) {
	if p.color && style != Plain && safe != "" {
		safe = "\x1b[" + string(style) + "m" + safe + "\x1b[0m"
	}
	p.write(safe)
}

// Line prints the spans that have text, a space apart, after an indent.
func (p *Printer) Line(indent int, spans ...Span) {
	gap := strings.Repeat(" ", indent)
	for _, span := range spans {
		if safe := inert(span.Text); safe != "" {
			p.write(gap)
			p.styled(safe, span.Style)
			gap = " "
		}
	}
	p.write("\n")
}

// Code prints a line of source code after its number. codeIndent is the line's own indent.
func (p *Printer) Code(indent, number, codeIndent int, code string) {
	p.write(strings.Repeat(" ", indent))
	p.styled(fmt.Sprintf("%5d", number), Dim)
	p.Line(2+codeIndent, Text(code))
}

// Heading prints a blank line and a title.
func (p *Printer) Heading(title string) {
	p.write("\n")
	p.Line(0, Bold.Of(title))
}

// Prose is like Line, but breaks long lines at spaces.
func (p *Printer) Prose(indent int, spans ...Span) {
	var line []Span
	used := indent
	for _, span := range spans {
		for word := range strings.FieldsSeq(text.Visible(span.Text)) {
			width := runewidth.StringWidth(word)
			if len(line) > 0 && used+width > p.width {
				p.Line(indent, line...)
				line, used = nil, indent
			}
			if last := len(line) - 1; last >= 0 && line[last].Style == span.Style {
				line[last].Text += " " + word
			} else {
				line = append(line, span.Style.Of(word))
			}
			used += width + 1
		}
	}
	p.Line(indent, line...)
}

// inert returns s on one line, with nothing that a terminal or a CI runner would take as a
// command.
func inert(s string) string { return text.Inert(text.Line(s)) }
