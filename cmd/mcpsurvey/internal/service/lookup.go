package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/search"
)

var (
	searchLabel = label{"search_tools", "Search surveyed tools",
		"Searches the tools of the survey that the operator loaded, by name, description and parameters."}
	explainLabel = label{"explain_rule", "Explain a rule",
		"Returns the meaning, an example, the remedy and references for one rule id, or for every rule."}
)

const defaultHits, maxHits = 20, 100

type searchInput struct {
	Query   string `json:"query" jsonschema:"Words to search for"`
	Effect  string `json:"effect,omitempty" jsonschema:"Filter by derived effect"`
	Reach   string `json:"reach,omitempty" jsonschema:"Filter by derived reach"`
	Verdict string `json:"verdict,omitempty" jsonschema:"Filter by verdict"`
	Server  string `json:"server,omitempty" jsonschema:"Filter by server name"`
	Limit   int    `json:"limit,omitempty" jsonschema:"The most results to return, up to 100"`
}

type searchOutput struct {
	Notice string `json:"notice"`
	search.Result
}

func (s *Service) search(_ context.Context, in searchInput) (*searchOutput, error) {
	surveyed, err := s.Searched()
	if err != nil {
		return nil, errors.New("no survey is loaded; the operator can start mcpsurvey serve with --run RUN")
	}
	filter := func(value string) []string {
		if value == "" {
			return nil
		}
		return []string{value}
	}
	q := search.Query{
		Text: text.Clip(in.Query, 1000), Limit: min(cmp.Or(max(in.Limit, 0), defaultHits), maxHits),
		Effects: filter(in.Effect), Reaches: filter(in.Reach), Verdicts: filter(in.Verdict), Servers: filter(in.Server),
	}
	if err := q.Validate(); err != nil {
		return nil, err
	}
	result := search.Find(surveyed, q)
	for i, hit := range result.Hits {
		result.Hits[i].Server, result.Hits[i].Version, result.Hits[i].Tool = quoted(hit.Server), quoted(hit.Version), quoted(hit.Tool)
		if hit.Requires != nil {
			result.Hits[i].Requires = new(escaped(*hit.Requires, quoted))
		}
	}
	return &searchOutput{untrustedNotice, result}, nil
}

type explainInput struct {
	Rule string `json:"rule,omitempty" jsonschema:"A rule id, such as write-as-readonly"`
}

type explainOutput struct {
	Rules []grading.Rule `json:"rules"`
}

func (s *Service) explain(_ context.Context, in explainInput) (*explainOutput, error) {
	rules, err := Rules(in.Rule)
	return &explainOutput{rules}, err
}

// Rules returns the rule with this id, or every rule if the id is empty. The explain command
// uses it too, so that both give the same error for an unknown id.
func Rules(id string) ([]grading.Rule, error) {
	if id == "" {
		return grading.Rules(), nil
	}
	var ids []string
	for _, rule := range grading.Rules() {
		if rule.ID == id {
			return []grading.Rule{rule}, nil
		}
		ids = append(ids, rule.ID)
	}
	if meant := text.Suggest(id, ids); meant != "" {
		return nil, fmt.Errorf("no rule %q; did you mean %s?", id, meant)
	}
	return nil, fmt.Errorf("no rule %q; mcpsurvey explain lists them", id)
}
