package sarif

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

func written(t *testing.T, findings []Finding, o Options) gjson.Result {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, findings, o); err != nil {
		t.Fatal(err)
	}
	return gjson.Get(out.String(), "runs.0")
}

func TestSuppressedFindingsAreLeftOutUnlessAskedFor(t *testing.T) {
	findings := []Finding{
		{Fingerprint: "accepted", Severity: grading.Critical, Suppressed: "Accepted by the baseline."},
		{Fingerprint: "advice", Severity: grading.High, Advisory: true},
		{Fingerprint: "low", Severity: grading.Low},
		{Fingerprint: "high", Severity: grading.High},
	}
	const order = "results.#.partialFingerprints.primaryLocationLineHash"
	if got := written(t, findings, Options{}).Get(order).Raw; got != `["high","low","advice"]` {
		t.Errorf("by default: %s", got)
	}
	all := written(t, findings, Options{IncludeSuppressed: true})
	if got := all.Get(order).Raw; got != `["high","low","advice","accepted"]` || !all.Get("results.3.suppressions").Exists() {
		t.Errorf("with the suppressed: %s", all.Get("results"))
	}
}

func TestTheWorstFindingsFitTheLimit(t *testing.T) {
	findings := append(slices.Repeat([]Finding{{Severity: grading.Low}}, maxResults), Finding{Severity: grading.Critical})
	run := written(t, findings, Options{})
	if count, first := run.Get("results.#").Int(), run.Get("results.0.properties.severity").Str; count != maxResults || first != "critical" {
		t.Errorf("%d results, the first %s", count, first)
	}
	if notice := run.Get("invocations.0.toolExecutionNotifications.0.message.text").Str; !strings.Contains(notice, "25000 of 25001") {
		t.Errorf("the notice is %q", notice)
	}
}
