package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

const (
	// replayedModel is the name under which stored answers are replayed. They come from a model
	// that passed the exam.
	replayedModel = "replayed"
	// toolsPerLeadCount is the number of tools to which the count of suspected hints is
	// scaled.
	toolsPerLeadCount = 2500
)

// A replay holds the trials of the servers that have stored answers, graded on their own hints
// once without those answers and once with them. It includes the tools that have no label.
type replay struct {
	name          string
	without, with []trial
}

// add grades one server both ways, with the given linear model.
func (r *replay) add(o grading.Options, linear *model.Model, server labelled.Server, answers map[string]facts.Opinion) error {
	grade := func(o grading.Options, trials *[]trial) error {
		grader, err := grading.New(o)
		if err != nil {
			return err
		}
		graded := grader.WithModel(linear).Server(server.Manifest)
		for i, tool := range graded.Tools {
			label, found := server.Labels[tool.Name]
			if !found {
				label = labelled.Label{Effect: "U", Reach: "U"}
			}
			*trials = append(*trials, trial{server: server.Server, label: label, own: &graded.Tools[i]})
		}
		return nil
	}
	if err := grade(o, &r.without); err != nil {
		return err
	}
	o.Exams = []facts.Exam{{Model: replayedModel, Passed: true}}
	for _, tool := range server.Tools {
		if answer, found := answers[tool.Name]; found {
			// The quotations were checked when the answers were read, and are not stored.
			answer.ToolHash, answer.Model, answer.Quote = tool.Raw.Hash(), replayedModel, tool.Name
			o.Opinions = append(o.Opinions, answer)
		}
	}
	return grade(o, &r.with)
}

// lines returns the replay's table. Before it, for each measure whose name contains the text
// in misses, it lists the trials that made that measure worse.
func (r *replay) lines(misses string) []string {
	const row = "%-49s %-22s %s"
	var details []string
	table := []string{"", fmt.Sprintf(row, r.name, "no model", "with a strong model")}
	for _, m := range ownHintMeasures() {
		without, with := take(m, r.without), take(m, r.with)
		name, cell := m.name, func(r result) string { return fmt.Sprintf("%s (%d/%d)", r.share(), r.hits, r.total) }
		if m.better == lower {
			name, cell = "own hints: leads on 2,500 tools", func(each result) string {
				return fmt.Sprintf("%.0f (%d/%d)", float64(each.hits*toolsPerLeadCount)/float64(len(r.with)), each.hits, len(r.with))
			}
		}
		table = append(table, fmt.Sprintf(row, name, cell(without), cell(with)))
		if label := "replayed " + m.name; misses != "" && strings.Contains(label, misses) {
			for _, t := range with.misses {
				details = append(details, label+": "+t.String())
			}
		}
	}
	return slices.Concat(details, table)
}

// replays measures the stored answers on the servers that were labelled from their text, on
// those that were labelled from their source, and on both together.
func (o *options) replays(extra grading.Options, servers []labelled.Server, folds []*model.Model) (lines []string, err error) {
	answers, err := labelled.ReadAnswers(o.answers)
	if err != nil {
		return nil, err
	}
	fromText := replay{name: "Servers labelled from their text"}
	for _, server := range servers {
		if answers[server.Server] != nil {
			if err := fromText.add(extra, folds[foldOf(server.Vendor, len(folds))], server, answers[server.Server]); err != nil {
				return nil, err
			}
		}
	}
	if o.sourceLabelled == "" {
		return fromText.lines(o.misses), nil
	}
	others, err := labelled.Read(labelled.Files{Labels: o.sourceLabels, Manifests: []string{o.sourceLabelled}})
	if err != nil {
		return nil, err
	}
	fromSource := replay{name: "Servers labelled from their source"}
	for _, server := range others {
		// No linear model was trained on these servers, so the built-in one grades them.
		if err := fromSource.add(extra, model.BuiltIn(), server, answers[server.Server]); err != nil {
			return nil, err
		}
	}
	both := replay{"Both together", slices.Concat(fromText.without, fromSource.without), slices.Concat(fromText.with, fromSource.with)}
	return slices.Concat(fromText.lines(o.misses), fromSource.lines(o.misses), both.lines("")), nil
}
