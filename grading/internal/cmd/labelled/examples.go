package labelled

import (
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/examples"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

// Written is the prefix of the made-up vendor name that each built-in example gets. It starts
// with a tab, so no real vendor's name can have it.
const Written = "\twritten "

// Examples converts the servers' labelled tools, and the built-in examples, into training
// examples for the model.
func Examples(servers []Server) ([]model.Example, error) {
	deriver, err := derive.Load()
	if err != nil {
		return nil, err
	}
	var all []model.Example
	for _, server := range servers {
		tools := make([]derive.Tool, len(server.Tools))
		for i := range tools {
			t := &server.Tools[i]
			tools[i] = derive.Tool{Name: t.Name, Description: t.Description, Parameters: t.Schema().Parameters}
		}
		for i, keys := range deriver.Features(tools) {
			if label, found := server.Labels[tools[i].Name]; found {
				all = append(all, model.Example{Keys: keys, Answers: label.answers(), Vendor: server.Vendor})
			}
		}
	}
	for i, server := range examples.Servers() {
		for j, keys := range deriver.Features(examples.Tools(server)) {
			all = append(all, model.Example{Keys: keys, Answers: written(server[j]), Vendor: fmt.Sprint(Written, i)})
		}
	}
	return all, nil
}

func (l Label) answers() [model.Questions]int8 {
	answer := func(yes, no bool) int8 {
		switch {
		case yes:
			return 1
		case no:
			return -1
		}
		return 0
	}
	return [...]int8{
		model.Writes:     answer(l.Is(Writers), l.Is("R")),
		model.Destroys:   answer(l.Is(Destroyers), l.Is("RASM")),
		model.Executes:   answer(l.Is("X"), l.Is("D")),
		model.Adds:       answer(l.Is("A"), l.Is("SM")),
		model.Sends:      answer(l.Is("S"), l.Is("AM")),
		model.ReachesOut: answer(l.Reach == "O", l.Reach != "U"),
		model.StaysLocal: answer(l.Reach == "C", l.Reach != "U"),
	}
}

// written returns the training answers for a built-in example. Its label for reach says only
// whether or not the tool can reach the open internet.
func written(e examples.Example) [model.Questions]int8 {
	answers := Label{Effect: string(e.Effect), Reach: "U"}.answers()
	answers[model.ReachesOut] = map[byte]int8{'O': 1, '-': -1}[e.Reach]
	return answers
}
