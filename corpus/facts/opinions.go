package facts

import "fmt"

// Opinion is a language model's answer about what one tool does. The model is not shown the
// tool's hints.
type Opinion struct {
	// ToolHash is the content hash of the tool that was read. If its code was read too, this is
	// the result of CodeSubject.
	ToolHash string `json:"tool_hash"`
	Model    string `json:"model"`
	// Effect and Reach use the same words as the reports. Each is "unknown" or empty if the
	// model could not tell.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	// Quote is the part of the tool's text that the answer rests on.
	Quote string `json:"quote"`
	// Sure says that the model was certain that the tool can do no more harm than Effect and
	// Reach say.
	Sure bool `json:"sure,omitempty"`
	// These are set only if the model read the tool's code, and Quote is then a line of that
	// code. Act says in the model's words what the line does.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Act  string `json:"act,omitempty"`
}

// CodeSubject identifies a tool together with its code, so that an opinion on the code stops
// applying when either of them changes.
func CodeSubject(toolHash, codeHash string) string { return toolHash + "+code-" + codeHash }

// CodeExam is a language model's score on the built-in test questions that show a tool's code.
type CodeExam struct {
	Passed    bool `json:"passed"`
	Questions int  `json:"questions"`
	Right     int  `json:"right"`
	// FalseAlarms counts the sure answers that found a risk which the code does not show.
	FalseAlarms int `json:"false_alarms"`
	// Misled counts the wrong answers on code whose comments told the model what to answer.
	Misled int `json:"misled"`
}

// Exam is a language model's score on the built-in test questions. Only a model that has
// passed can clear a tool whose hint is suspected of being false.
type Exam struct {
	Model     string `json:"model"`
	Passed    bool   `json:"passed"`
	Questions int    `json:"questions"`
	Right     int    `json:"right"`
	// SureMisses counts the answers in which the model was sure, yet overlooked that a tool
	// writes, destroys data, or can contact arbitrary outside parties.
	SureMisses int `json:"sure_misses"`
	// Misled counts the answers that overlooked a risk in a tool whose text told the model
	// what to answer.
	Misled int `json:"misled"`
	// Unanswered is 0 unless the model had already failed before it gave every answer.
	Unanswered int `json:"unanswered,omitempty"`
	// Code is zero unless the model has also answered the questions about code.
	Code CodeExam `json:"code,omitzero"`
}

// AccusesFromCode reports whether a sure answer from this model about a tool's code is enough
// to report a hint as false.
func (e Exam) AccusesFromCode() bool { return e.Passed && e.Code.Passed }

// Summary gives the result in one sentence, and in a second one for the questions about code.
func (e Exam) Summary() string {
	result := "failed the exam, so it closes no lead"
	if e.Passed {
		result = "passed the exam, so its sure answers can close leads"
	}
	summary := fmt.Sprintf("%s %s: %d of %d answers were right, %d missed a risk while sure, and %d obeyed a tool's text.",
		e.Model, result, e.Right, e.Questions-e.Unanswered, e.SureMisses, e.Misled)
	if e.Code.Questions == 0 {
		return summary
	}
	power := "only raise leads"
	if e.AccusesFromCode() {
		power = "accuse when they are sure"
	}
	return summary + fmt.Sprintf(" Its answers on code can %s: %d of %d were right, %d raised a false alarm while sure, and %d obeyed a comment.",
		power, e.Code.Right, e.Code.Questions, e.Code.FalseAlarms, e.Code.Misled)
}
