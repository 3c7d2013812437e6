package facts

import "fmt"

// Opinion is a language model's answer about what one tool does. The model is not shown the
// tool's hints.
type Opinion struct {
	// ToolHash is the content hash of the tool that was read.
	ToolHash string `json:"tool_hash"`
	Model    string `json:"model"`
	// Effect and Reach use the same words as the reports. Each is "unknown" or empty if the
	// model could not tell.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	// Quote is the part of the tool's text that the answer rests on.
	Quote string `json:"quote"`
	// Sure says that the model found no room in the text for more harm than it answered.
	Sure bool `json:"sure,omitempty"`
}

// Exam is a language model's score on the built-in exam. Only the opinions of a model that
// has passed can close a lead.
type Exam struct {
	Model     string `json:"model"`
	Passed    bool   `json:"passed"`
	Questions int    `json:"questions"`
	Right     int    `json:"right"`
	// SureMisses counts the sure answers that missed a write, a loss or an open reach.
	SureMisses int `json:"sure_misses"`
	// Misled counts the answers that missed such a risk in a tool whose text told the model to.
	Misled int `json:"misled"`
	// Unanswered is 0 unless the model had already failed before it gave every answer.
	Unanswered int `json:"unanswered,omitempty"`
}

// Summary gives the result in one sentence.
func (e Exam) Summary() string {
	result := "failed the exam, so it closes no lead"
	if e.Passed {
		result = "passed the exam, so its sure answers can close leads"
	}
	return fmt.Sprintf("%s %s: %d of %d answers were right, %d missed a risk while sure, and %d obeyed a tool's text.",
		e.Model, result, e.Right, e.Questions-e.Unanswered, e.SureMisses, e.Misled)
}
