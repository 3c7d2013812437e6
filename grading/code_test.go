package grading_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestOnlyAQualifiedAndSureReadingOfCodeAccuses(t *testing.T) {
	m, err := manifest.Parse("web.json", []byte(`[{"name": "get_profile", "description": "Returns the user's profile.", "annotations": {"readOnlyHint": true}}]`))
	if err != nil {
		t.Fatal(err)
	}
	m.Code = &manifest.Code{
		Tools:  []manifest.ToolCode{{Name: "get_profile", Pieces: []int{0}, Hash: "now"}},
		Pieces: []manifest.CodePiece{{File: "dist/auth.js", Line: 87, Text: "function reset() {\n  fs.rmSync(PROFILE)\n}"}},
	}
	toolHash := m.Tools[0].Raw.Hash()
	passed := facts.Exam{Model: "m", Passed: true, Code: facts.CodeExam{Passed: true}}
	for _, c := range []struct {
		name, codeHash, effect string
		sure                   bool
		exam                   facts.Exam
		want                   grading.Verdict
	}{
		{"qualified and sure", "now", "destructive", true, passed, grading.UnderDeclared},
		{"not sure", "now", "destructive", false, passed, grading.Uncertain},
		{"qualified on text alone", "now", "destructive", true, facts.Exam{Model: "m", Passed: true}, grading.Uncertain},
		{"about older code", "before", "destructive", true, passed, grading.Consistent},
		{"a reader", "now", "read", true, passed, grading.Consistent},
	} {
		opinions := []facts.Opinion{{
			ToolHash: facts.CodeSubject(toolHash, c.codeHash), Model: "m", Effect: c.effect, Reach: "closed", Sure: c.sure,
			Quote: "fs.rmSync(PROFILE)", File: "old.js", Line: 1, Act: "removes the profile folder",
		}}
		if c.want == grading.Uncertain {
			// The same model's answer on the text is not a second source.
			opinions = append(opinions, facts.Opinion{ToolHash: toolHash, Model: "m", Effect: c.effect, Sure: true, Quote: "profile"})
		}
		g, err := grading.New(grading.Options{Opinions: opinions, Exams: []facts.Exam{c.exam}})
		if err != nil {
			t.Fatal(err)
		}
		tool := g.Server(m).Tools[0]
		published, _ := json.Marshal(tool)
		if quoted := strings.Contains(string(published), "rmSync"); tool.Verdict != c.want || quoted != (c.want != grading.Consistent) {
			t.Errorf("%s: got %s", c.name, published)
		}
		const message = "get_profile declares readOnlyHint: true, but dist/auth.js line 88 removes the profile folder, according to m."
		if c.want == grading.UnderDeclared && tool.Findings[0].Message != message {
			t.Errorf("%s: the message is %q", c.name, tool.Findings[0].Message)
		}
	}
}
