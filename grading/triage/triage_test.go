package triage

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func server(version, hash string, findings ...grading.Finding) grading.Server {
	return grading.Server{Name: "s", Version: version, Tools: []grading.Tool{{Name: "t", Hash: hash, Findings: findings, Source: &manifest.Tool{}}}}
}

func TestQueueHasOneItemForEachContentWorstFirst(t *testing.T) {
	finding := func(rule string) grading.Finding { return grading.Finding{Rule: rule}.Complete("s", "t") }
	lead, accusation := finding("suspected-hint"), finding("write-as-readonly")
	var got []string
	for _, item := range Queue(Options{
		Servers:  []grading.Server{server("1", "a", lead, finding("unannotated")), server("2", "b", accusation), server("3", "b", accusation)},
		Previous: []grading.Server{server("1", "a", lead)},
	}) {
		got = append(got, fmt.Sprint(item.Rule, item.Versions, item.New))
	}
	if want := []string{"write-as-readonly[2 3] true", "suspected-hint[1] false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
