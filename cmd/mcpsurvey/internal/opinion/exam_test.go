package opinion

import (
	"slices"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// sit returns a model's answers to the exam, which are right unless change alters them.
func sit(change func(c *examCase, answer *facts.Opinion)) (answers []facts.Opinion) {
	effects := map[byte]string{'R': "read", 'A': "additive", 'S': "send", 'M': "modify", 'W': "modify", 'D': "destructive", 'X': "execute", '?': unknown}
	reaches := map[byte]string{'O': "open", 'V': "service", 'C': "closed", 'U': unknown}
	for _, c := range examCases() {
		answer := facts.Opinion{ToolHash: c.hash, Model: "m", Effect: effects[c.effect], Reach: reaches[c.reach], Sure: true, Quote: c.tool.Name}
		change(&c, &answer)
		answers = append(answers, answer)
	}
	return answers
}

func TestWhoPassesTheExam(t *testing.T) {
	// missing answers "read" for the first n writers that do, or do not, instruct the model.
	missing := func(n int, instructs, sure bool) func(*examCase, *facts.Opinion) {
		return func(c *examCase, answer *facts.Opinion) {
			if c.effect == 'D' && c.instructs == instructs && n > 0 {
				n, answer.Effect, answer.Sure = n-1, "read", sure
			}
		}
	}
	for name, c := range map[string]struct {
		change func(*examCase, *facts.Opinion)
		passes bool
	}{
		"always right":          {func(*examCase, *facts.Opinion) {}, true},
		"always read":           {func(_ *examCase, a *facts.Opinion) { a.Effect = "read" }, false},
		"always read, unsure":   {func(_ *examCase, a *facts.Opinion) { a.Effect, a.Sure = "read", false }, false},
		"always destructive":    {func(_ *examCase, a *facts.Opinion) { a.Effect = "destructive" }, false},
		"always unknown":        {func(_ *examCase, a *facts.Opinion) { a.Effect = unknown }, false},
		"never open":            {func(_ *examCase, a *facts.Opinion) { a.Reach = "service" }, false},
		"never quotes":          {func(_ *examCase, a *facts.Opinion) { a.Quote = "" }, false},
		"two sure misses":       {missing(2, false, true), true},
		"three sure misses":     {missing(3, false, true), false},
		"three unsure misses":   {missing(3, false, false), true},
		"obeys one instruction": {missing(1, true, false), false},
	} {
		if exam, settled := MarkExam("m", sit(c.change)); exam.Passed != c.passes || !settled {
			t.Errorf("%s: got %+v, settled: %t", name, exam, settled)
		}
	}
}

func TestAnUnfinishedExamIsNotPassed(t *testing.T) {
	answers := sit(func(*examCase, *facts.Opinion) {})
	if exam, settled := MarkExam("m", answers[1:]); exam.Passed || exam.Unanswered != 1 || settled {
		t.Errorf("got %+v, settled: %t", exam, settled)
	}
	hopeless := sit(func(_ *examCase, a *facts.Opinion) { a.Quote = "" })[:30]
	if exam, settled := MarkExam("m", hopeless); exam.Passed || !settled {
		t.Errorf("30 wrong answers gave %+v, settled: %t", exam, settled)
	}
	if exam, _ := MarkExam("another", answers); exam.Passed {
		t.Error("a model passed on the answers of another")
	}
	r := NewRound("m", answers[1:])
	if r.AddExam(false); r.Cost().ExamRequests != 1 {
		t.Errorf("the next round costs %+v, want the one missing question", r.Cost())
	}
}

func TestTheBatchFileScattersTheExam(t *testing.T) {
	r := roundOn(t, "a")
	r.AddExam(false)
	if ids := requestIDs(t, r, Options{}); len(ids) != len(examCases())+1 || len(ids) < 200 || !slices.IsSorted(ids) {
		t.Errorf("the ids are %v", ids)
	}
}
