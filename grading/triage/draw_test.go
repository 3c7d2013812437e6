package triage

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

func TestEachToolOfAStratumHasTheSameChance(t *testing.T) {
	var servers []*grading.Server
	for i, stratum := range slices.Concat(
		slices.Repeat([]facts.Stratum{facts.Accused}, 2), slices.Repeat([]facts.Stratum{facts.Suspected, facts.Unflagged}, 20), []facts.Stratum{""},
	) {
		// Every server lists the same tool, which must not make their lots alike.
		tools := []grading.Tool{{Hash: "same", Check: grading.Check{Stratum: stratum}}}
		servers = append(servers, &grading.Server{Name: fmt.Sprint(i), Tools: tools}, &grading.Server{Name: fmt.Sprint(i), Newest: true, Tools: tools})
	}
	const draws = 400
	times := map[facts.StratifiedTool]int{}
	for seed := range draws {
		for _, tool := range Draw(slices.Values(servers), 12, fmt.Sprint(seed)).Tools {
			if tool.Drawn {
				times[tool]++
			}
		}
	}
	if len(times) != 42 {
		t.Errorf("%d tools were ever drawn, want 42", len(times))
	}
	// Both accusations are always drawn, which leaves five places for each of the other strata.
	for tool, n := range times {
		if tool.Stratum == facts.Accused && n != draws || tool.Stratum != facts.Accused && (n < 65 || n > 135) {
			t.Errorf("%+v was drawn %d times in %d", tool, n, draws)
		}
	}
}

func TestAToolListedTwiceDoesNotShortenTheSample(t *testing.T) {
	tool := func(hash string, stratum facts.Stratum) grading.Tool {
		return grading.Tool{Hash: hash, Check: grading.Check{Stratum: stratum}}
	}
	s := &grading.Server{Name: "notes", Newest: true, Tools: []grading.Tool{
		tool("a", facts.Accused), tool("a", facts.Accused), tool("b", facts.Unflagged), tool("c", facts.Unflagged), tool("d", facts.Unflagged),
	}}
	drawn := slices.DeleteFunc(Draw(slices.Values([]*grading.Server{s}), 4, "seed").Tools, func(t facts.StratifiedTool) bool { return !t.Drawn })
	if len(drawn) != 4 {
		t.Errorf("drew %d tools, want 4", len(drawn))
	}
}
