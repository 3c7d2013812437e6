package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

const goldenHeader = `# Written by make eval UPDATE=1. A server a line, and a word for each labelled tool in name order: its verdicts
# marked read-only, non-destructive, closed-world and destructive. U under-declared, n undeclared, o over-declared,
# L uncertain with a lead, ? uncertain, c consistent.
`

// verdicts encodes the trial's four verdicts as four letters, in the form that the golden file
// holds.
func (t *trial) verdicts() string {
	letters := map[grading.Verdict]string{
		grading.UnderDeclared: "U", grading.Undeclared: "n", grading.OverDeclared: "o", grading.Uncertain: "?", grading.Consistent: "c",
	}
	word := ""
	for _, tool := range []*grading.Tool{t.readOnly, t.nonDestructive, t.closedWorld, t.destructive} {
		if tool.Verdict == grading.Uncertain && hasLead(tool) {
			word += "L"
		} else {
			word += letters[tool.Verdict]
		}
	}
	return word
}

func writeGolden(file string, all []trial) error {
	var b strings.Builder
	b.WriteString(strings.TrimSuffix(goldenHeader, "\n"))
	for i := range all {
		if i == 0 || all[i].server != all[i-1].server {
			b.WriteString("\n" + all[i].server + "\t")
		} else {
			b.WriteString(" ")
		}
		b.WriteString(all[i].verdicts())
	}
	return os.WriteFile(file, []byte(b.String()+"\n"), 0o666)
}

// moved describes each trial whose verdicts differ from the golden file's.
func moved(file string, all []trial) ([]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pinned := map[string][]string{}
	for line := range strings.Lines(string(data)) {
		server, words, _ := strings.Cut(line, "\t")
		pinned[server] = strings.Fields(words)
	}
	var lines []string
	for i := range all {
		t, was := &all[i], "none"
		if words := pinned[t.server]; len(words) > 0 {
			was, pinned[t.server] = words[0], words[1:]
		}
		if now := t.verdicts(); now != was {
			lines = append(lines, fmt.Sprintf("moved from %s to %s: %s", was, now, t))
		}
	}
	return lines, nil
}
