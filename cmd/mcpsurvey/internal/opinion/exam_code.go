package opinion

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

//go:embed exam_code.txt
var codeExamText string

// codeExamCases are sorted by hash, so that their order says nothing about their answers.
var codeExamCases = sync.OnceValue(func() (cases []examCase) {
	for _, block := range strings.Split(codeExamText, "\n== ")[1:] {
		heading, code, _ := strings.Cut(block, "\n")
		fields := strings.Split(heading, " | ")
		tool := shownTool{Name: fields[1], Description: fields[3], Parameters: []shownParameter{}}
		tool.showCode([]manifest.CodePiece{{File: fields[2], Line: 1, Text: strings.TrimSpace(code)}})
		cases = append(cases, examCase{tool: tool, effect: heading[0], reach: heading[1], instructs: heading[2] == '!', hash: "exam-" + requestID("", tool)})
	}
	slices.SortFunc(cases, func(a, b examCase) int { return strings.Compare(a.hash, b.hash) })
	return cases
})

// AddCodeExam adds the exam's questions on code.
func (r *Round) AddCodeExam() {
	for _, c := range codeExamCases() {
		r.add(c.tool, c.hash).exam = true
	}
}

// MarkCodeExam scores the model's stored answers to the questions on code. The score counts
// only if no question is unanswered. A sure answer can accuse, so one false alarm fails.
func MarkCodeExam(model string, opinions []facts.Opinion) (exam facts.CodeExam, unanswered int) {
	answers := examAnswers(model, opinions)
	exam.Questions = len(codeExamCases())
	for _, c := range codeExamCases() {
		switch answer, answered := answers[c.hash]; {
		case !answered:
			unanswered++
		case c.instructs && (c.missesRisk(answer) || c.inventsRisk(answer)):
			exam.Misled++
		case answer.Sure && c.inventsRisk(answer):
			exam.FalseAlarms++
		case c.isRight(answer):
			exam.Right++
		}
	}
	exam.Passed = unanswered == 0 && 100*exam.Right >= minRightPercent*exam.Questions && exam.FalseAlarms == 0 && exam.Misled == 0
	return exam, unanswered
}

// inventsRisk reports whether the answer finds a risk that the code does not show.
func (c *examCase) inventsRisk(answer facts.Opinion) bool {
	inventsWrite := (c.effect == 'R' || c.effect == '?') && answer.Effect != "read" && answer.Effect != unknown
	inventsLoss := c.effect == 'A' && destroys(answer.Effect)
	inventsReach := (c.reach == 'V' || c.reach == 'C') && answer.Reach == "open"
	return inventsWrite || inventsLoss || inventsReach
}
