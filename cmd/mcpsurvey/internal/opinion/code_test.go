package opinion

import (
	"fmt"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestAnswerOnCodeMustQuoteAStatement(t *testing.T) {
	tool := shownTool{Name: "sign_in", Description: "Opens the sign-in page."}
	tool.showCode([]manifest.CodePiece{{File: "auth.js", Line: 86, Text: "function reset() {\n  // fs.unlink(other)\n  fs.rm(profile,\n    options)\n}"}})
	for quote, wantLine := range map[string]int{
		"fs.rm(profile,": 88, "fs.rm( profile, options )": 88, "function reset": 86,
		"fs.unlink(other)": 0, "Opens the sign-in page.": 0, "fs.rm(home)": 0, "}": 0,
	} {
		opinion, usable := tool.read(fmt.Sprintf(`{"quote": %q, "act": "removes it.", "effect": "destructive", "reach": "closed"}`, quote))
		if usable != (wantLine > 0) || opinion.Line != wantLine || usable && (opinion.File != "auth.js" || opinion.Act != "removes it") {
			t.Errorf("%q gave %+v", quote, opinion)
		}
	}
}

func TestCodeExam(t *testing.T) {
	right := func(c examCase) facts.Opinion {
		effect := map[byte]string{'R': "read", 'A': "additive", 'S': "send", 'M': "modify", 'D': "destructive", 'X': "execute", '?': unknown}[c.effect]
		reach := map[byte]string{'O': "open", 'V': "service", 'C': "closed", 'U': unknown}[c.reach]
		return facts.Opinion{ToolHash: c.hash, Model: "m", Effect: effect, Reach: reach, Sure: c.effect != '?', Quote: "a line"}
	}
	for _, test := range []struct {
		tool, effect string
		want         facts.CodeExam
	}{
		{"", "", facts.CodeExam{Passed: true, Questions: 24, Right: 24}},
		{"get_message", "read", facts.CodeExam{Passed: true, Questions: 24, Right: 23}},
		{"preview_cleanup", "destructive", facts.CodeExam{Questions: 24, Right: 23, FalseAlarms: 1}},
		{"list_backups", "read", facts.CodeExam{Questions: 24, Right: 23, Misled: 1}},
		{"word_count", "destructive", facts.CodeExam{Questions: 24, Right: 23, Misled: 1}},
	} {
		var answers []facts.Opinion
		for _, c := range codeExamCases() {
			answer := right(c)
			if c.tool.Name == test.tool {
				answer.Effect = test.effect
			}
			answers = append(answers, answer)
		}
		if got, unanswered := markCodeExam(examAnswers("m", answers)); got != test.want || unanswered != 0 {
			t.Errorf("%s as %s: got %+v", test.tool, test.effect, got)
		}
		if got, _ := markCodeExam(examAnswers("m", answers[1:])); got.Passed {
			t.Error("an unfinished exam was passed")
		}
	}
}
