package survey

import "github.com/mcpsurvey/mcpsurvey/grading"

// Warning is a sentence about one server, which may be under embargo.
type Warning struct {
	Server, Message string
}

// Unapplied warns of the decisions that have no effect on the survey.
func Unapplied(s *grading.Survey) (warnings []Warning) {
	changes := map[string][]grading.Change{}
	for _, change := range s.Changes {
		changes[change.Server] = append(changes[change.Server], change)
	}
	oldest := 0
	for i := range s.Servers {
		if name := s.Servers[i].Name; s.Servers[i].Newest {
			for _, message := range grading.DecisionWarnings(s.Servers[oldest:i+1], changes[name]) {
				warnings = append(warnings, Warning{name, message})
			}
			oldest = i + 1
		}
	}
	return warnings
}
