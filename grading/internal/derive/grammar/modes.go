package grammar

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// modesHeading matches the line that opens a list of a tool's modes, such as "Available actions:".
var modesHeading = regexp.MustCompile(`(?i)\b(?:modes?|actions?|operations?|commands?|subcommands?|methods?)\**:\**[ \t]*\r?\n`)

// modeEntry matches a line of such a list: the mode's name, a separator, and what it does.
var modeEntry = regexp.MustCompile("^[\\s*•-]*[\"'`*]*([A-Za-z][\\w.-]*)[\"'`*]*(?:\\([^)]*\\))?\\s*(?::|—|–|→|=|-\\s)\\s*(.+)")

// documentedModes adds to a parameter's operations the modes that are listed one to a line,
// either in its own description or under a heading in the tool's.
func (p *Parser) documentedModes(f *Parameter, docstring string) {
	own := head(f.Description, maxDescriptionBytes)
	if _, list, found := strings.Cut(own, "\n"); found {
		p.listedModes(f, list, evidence.Quote{Where: evidence.InSchema, Path: f.Path})
	}
	for line := range strings.Lines(docstring) {
		docstring = docstring[len(line):]
		// The pattern is slow, so it is tried only on the lines that end in a colon.
		if strings.HasSuffix(strings.TrimRight(line, "* \t\r\n"), ":") && modesHeading.MatchString(line) {
			p.listedModes(f, docstring, evidence.Quote{Where: evidence.InDescription})
			return
		}
	}
}

func (p *Parser) listedModes(f *Parameter, list string, place evidence.Quote) {
	entries := 0
	for line := range strings.Lines(list) {
		entry := modeEntry.FindStringSubmatch(head(line, maxParameterBytes))
		endsList := strings.TrimSpace(line) == "" || entry == nil && strings.HasSuffix(strings.TrimSpace(line), ":")
		if entries > 0 && endsList || entries == maxValues {
			return
		}
		if entry == nil || len(f.Enum) > 0 && !slices.Contains(f.Enum, entry[1]) {
			continue
		}
		entries++
		if c := p.mode(entry[1], entry[2], len(f.Enum) > 0); c.Found() {
			c.Where, c.Path = place.Where, place.Path
			f.Operations = append(f.Operations, c)
		}
	}
}

// mode reads one listed mode by its name or, if that has no clear verb, by its explanation. If
// the mode is a value of an enum, only its explanation can add anything, because its name was
// read with the enum.
func (p *Parser) mode(name, explanation string, inEnum bool) Clause {
	words, gloss := p.identifier(evidence.InSchema, name), p.prose(evidence.InSchema, explanation)
	var explained Clause
	if i := gloss.verbAfterOpeners(0); i >= 0 && !gloss.namesThings(i) {
		explained = gloss.clause(i)
	}
	named, _ := words.command(&explained)
	switch {
	case !named.Firm() && explained.Firm():
		return explained
	case inEnum:
		return Clause{}
	}
	named.Text = name
	return named
}
