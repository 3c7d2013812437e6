package search

import (
	"slices"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func shop() *grading.Survey {
	tool := func(name, effect, description string, schema manifest.JSON) grading.Tool {
		return grading.Tool{Name: name, Effect: effect, Source: &manifest.Tool{Name: name, Description: description, InputSchema: schema}}
	}
	tools := []grading.Tool{
		tool("archive_orders", "modify", "Hide orders without deleting them.", ""),
		tool("delete_customer", "destructive", "Erase one for good.", `{"properties":{"customer_id":{}},"required":["customer_id"]}`),
		tool("search_customers", "read", "Find the buyers.", `{"properties":{"postcode":{}}}`),
	}
	return &grading.Survey{Servers: []grading.Server{{Name: "shop", Version: "1", Tools: tools}, {Name: "shop", Version: "2", Newest: true, Tools: tools}}}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		query Query
		want  []string
		total int
	}{
		{Query{Text: "deletes"}, []string{"delete_customer", "archive_orders"}, 2},
		{Query{Text: "deletes", Limit: 1}, []string{"delete_customer"}, 2},
		{Query{Text: "the orders"}, []string{"archive_orders"}, 1},
		{Query{Text: "postcode"}, []string{"search_customers"}, 1},
		{Query{Effects: []string{"read"}}, []string{"search_customers"}, 1},
		{Query{Text: "orders", Servers: []string{"other"}}, nil, 0},
	} {
		result := Find(shop(), c.query)
		var got []string
		for _, hit := range result.Hits {
			got = append(got, hit.Tool)
		}
		if !slices.Equal(got, c.want) || result.Total != c.total {
			t.Errorf("%+v: got %v of %d", c.query, got, result.Total)
		}
	}
}

func TestHitsShowPrerequisitesThatTheFilterHides(t *testing.T) {
	hits := Find(shop(), Query{Text: "delete", Effects: []string{"destructive", "modify"}}).Hits
	if hits[0].Requires == nil || !slices.Equal(*hits[0].Requires, []string{"search_customers"}) || hits[1].Requires != nil {
		t.Errorf("got %+v", hits)
	}
}

func TestValidate(t *testing.T) {
	for _, q := range []Query{{Text: " "}, {Effects: []string{"reed"}}, {Reaches: []string{"far"}}, {Verdicts: []string{"fine"}}} {
		if q.Validate() == nil {
			t.Errorf("%+v was accepted", q)
		}
	}
	if err := (Query{Verdicts: []string{"uncertain"}}).Validate(); err != nil {
		t.Error(err)
	}
}
