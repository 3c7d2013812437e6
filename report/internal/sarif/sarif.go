// Package sarif writes findings as SARIF 2.1.0, in the form that code scanning takes.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
)

// Finding is one result. Its rule must be among grading.Rules.
type Finding struct {
	Rule        string
	Severity    grading.Severity
	Message     string
	Fingerprint string
	// File and Line locate the finding. GitHub code scanning requires a file. A Line of 0 is
	// written as line 1.
	File string
	Line int
	// Subject names the server or tool.
	Subject string
	// Advisory gives the result the SARIF level "note", whatever its severity.
	Advisory bool
	// Suppressed is the reason why the finding does not count, if it does not.
	Suppressed string
}

// Options describe the run.
type Options struct {
	Version string
	// Groups are the groups of rules that were checked.
	Groups []string
	// Base is the folder that paths are made relative to.
	Base string
	// Failures say what could not be checked.
	Failures []string
	// Warnings say what may have been checked only in part. The run still counts as a success.
	Warnings []string
	// IncludeSuppressed keeps the findings that do not count. GitHub ignores
	// their suppressions, and would raise an alert for each.
	IncludeSuppressed bool
}

// maxResults is GitHub's limit on results. GitHub rejects a log that has more.
const maxResults = 25_000

// Write writes one log with one run.
func Write(w io.Writer, findings []Finding, o Options) error {
	r := run{
		Tool:        tool{driver{Name: "mcpsurvey", Version: o.Version, Rules: []rule{}}},
		Results:     []result{},
		Invocations: []invocation{{Successful: len(o.Failures) == 0}},
	}
	index := map[string]int{}
	for _, each := range grading.Rules() {
		if slices.Contains(o.Groups, each.Group) {
			index[each.ID] = len(r.Tool.Driver.Rules)
			r.Tool.Driver.Rules = append(r.Tool.Driver.Rules, describe(each))
		}
	}
	for _, failure := range o.Failures {
		r.Invocations[0].Notifications = append(r.Invocations[0].Notifications, notification{"error", plain(failure)})
	}
	for _, warning := range o.Warnings {
		r.Invocations[0].Notifications = append(r.Invocations[0].Notifications, notification{"warning", plain(warning)})
	}
	findings = worstFirst(findings, o.IncludeSuppressed)
	if len(findings) > maxResults {
		notice := fmt.Sprintf("These are the worst %d of %d findings, since code scanning takes no more. The JSON format has them all.", maxResults, len(findings))
		r.Invocations[0].Notifications = append(r.Invocations[0].Notifications, notification{"warning", plain(notice)})
		findings = findings[:maxResults]
	}
	for _, f := range findings {
		res := result{
			RuleID: f.Rule, RuleIndex: index[f.Rule], Level: level(f.Severity, f.Advisory), Message: plain(f.Message),
			Locations:    []location{{Physical: physical{artifact{uri(f.File, o.Base)}, region{max(f.Line, 1)}}}},
			Fingerprints: fingerprints{f.Fingerprint, f.Fingerprint},
			Properties:   properties{Severity: f.Severity},
		}
		if f.Subject != "" {
			res.Locations[0].Logical = []logical{{text.Line(f.Subject)}}
		}
		if f.Suppressed != "" {
			res.Suppressions = []suppression{{"external", text.Line(f.Suppressed)}}
		}
		r.Results = append(r.Results, res)
	}
	return jsondoc.Write(w, log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{r}})
}

// worstFirst sorts the findings so that those that count come first, then advisories, then
// suppressed findings.
func worstFirst(all []Finding, includeSuppressed bool) []Finding {
	findings := slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Suppressed != "" && !includeSuppressed })
	tier := func(f Finding) int {
		switch {
		case f.Suppressed != "":
			return 2
		case f.Advisory:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(tier(a)-tier(b), b.Severity.Compare(a.Severity)) })
	return findings
}

func describe(r grading.Rule) rule {
	advisory := r.Group == "advisory"
	described := rule{
		ID: r.ID, Name: r.ID, Short: message{r.Title}, Full: message{r.Meaning},
		Help: message{r.Meaning + "\n\nExample: " + r.Example + "\n\nFix: " + r.Fix +
			"\n\nFurther reading: " + strings.Join(r.References, "; ")},
		Configuration: configuration{level(r.Severity, advisory)},
		Properties:    properties{Tags: []string{"mcp", r.Group}},
	}
	// GitHub code scanning uses this score, if there is one, to decide whether a check fails.
	// Advisories must not fail a check, so they get no score.
	if !advisory {
		described.Properties.Tags = append(described.Properties.Tags, "security")
		described.Properties.Score = map[grading.Severity]string{
			grading.Critical: "9.5", grading.High: "8.0", grading.Medium: "5.5", grading.Low: "2.0", grading.Info: "0.1",
		}[r.Severity]
	}
	return described
}

func level(s grading.Severity, advisory bool) string {
	switch {
	case advisory || !s.AtLeast(grading.Medium):
		return "note"
	case s.AtLeast(grading.High):
		return "error"
	}
	return "warning"
}

// plain escapes the square brackets that make a link in a SARIF message.
func plain(s string) message {
	return message{strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text.Line(s))}
}

func uri(file, base string) string {
	if relative, err := filepath.Rel(base, file); err == nil && filepath.IsAbs(file) && filepath.IsLocal(relative) {
		file = relative
	}
	u := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
