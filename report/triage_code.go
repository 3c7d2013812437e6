package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// codeText prints a tool's handler, and any other piece that the finding quotes. If verbose is
// set it prints the whole excerpt.
func codeText(p *terminal.Printer, item *triage.Item, verbose bool) {
	if item.CodeMissing != "" {
		p.Prose(2, terminal.Text("Code: none, because "+item.CodeMissing+"."))
	}
	hidden := 0
	for i, piece := range item.Code {
		isQuoted := slices.ContainsFunc(item.Evidence, func(e grading.Evidence) bool {
			_, _, found := manifest.FindCode(item.Code[i:i+1], e.Text)
			return found && e.Source == "code"
		})
		switch {
		case i == 0:
			pieceText(p, "Handler: ", piece, verbose)
		case verbose || isQuoted:
			pieceText(p, "Reaches: ", piece, verbose)
		default:
			hidden++
		}
	}
	if hidden > 0 {
		p.Line(2, terminal.Dim.Of("It reaches "+text.Plural(hidden, "more piece")+" of code; --verbose shows the whole excerpt."))
	}
	if item.CodeCut {
		p.Line(2, terminal.Dim.Of("The excerpt was cut, so the handler reaches code that is not stored."))
	}
}

func pieceText(p *terminal.Printer, label string, piece manifest.CodePiece, verbose bool) {
	const maxLines, maxLineLength = 60, 2000
	place := fmt.Sprintf("%s line %d", piece.File, piece.Line)
	if piece.Column > 1 {
		place += fmt.Sprintf(", column %d", piece.Column)
	}
	if piece.Original != "" {
		place += " (" + piece.Original + ", by its source map)"
	}
	p.Line(2, terminal.Text(label+place))
	lines := strings.Split(strings.ReplaceAll(piece.Text, "\t", "    "), "\n")
	for i, line := range lines {
		if i == maxLines && !verbose {
			p.Line(4, terminal.Dim.Of("and "+text.Plural(len(lines)-i, "more line")+"; --verbose shows them"))
			return
		}
		code := strings.TrimLeft(line, " ")
		indent := min(len(line)-len(code), 40)
		if !verbose {
			code = text.Clip(code, maxLineLength)
		}
		p.Code(4, piece.Line+i, indent, code)
	}
}
