package labelled

import (
	"errors"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// ReadAnswers reads a table of a language model's answers, and returns them by server and tool.
// They have only an effect, a reach, and whether the model was sure.
func ReadAnswers(file string) (map[string]map[string]facts.Opinion, error) {
	answers := map[string]map[string]facts.Opinion{}
	return answers, readTable(file, 5, func(fields []string) error {
		server, tool, effect, reach, sure := fields[0], fields[1], fields[2], fields[3], fields[4]
		if evidence.ParseEffect(effect).String() != effect || evidence.ParseReach(reach).String() != reach || sure != "true" && sure != "false" {
			return errors.New("give an effect and a reach as reports spell them, and then true or false")
		}
		if answers[server] == nil {
			answers[server] = map[string]facts.Opinion{}
		}
		answers[server][tool] = facts.Opinion{Effect: effect, Reach: reach, Sure: sure == "true"}
		return nil
	})
}
