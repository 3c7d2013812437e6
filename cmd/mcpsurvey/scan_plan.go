package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// planned is what --dry-run shows of one entry. It has the names of variables and headers, but
// never their values.
type planned struct {
	Name         string      `json:"name"`
	Kind         corpus.Kind `json:"kind"`
	Package      string      `json:"package,omitempty"`
	Versions     []string    `json:"versions,omitempty"`
	LastVersions int         `json:"last_versions,omitempty"`
	Command      []string    `json:"command,omitempty"`
	URL          string      `json:"url,omitempty"`
	Manifest     string      `json:"manifest,omitempty"`
	Env          []string    `json:"env,omitempty"`
	Headers      []string    `json:"headers,omitempty"`
	Unset        []string    `json:"unset,omitempty"`
	Network      bool        `json:"network,omitempty"`
	Wrapped      bool        `json:"wrapped,omitempty"`
	Sandbox      string      `json:"sandbox,omitempty"`
	Tags         []string    `json:"tags,omitempty"`
}

func (j *scanJob) printPlan(entries []corpus.Entry) error {
	plan := []planned{}
	for _, e := range entries {
		plan = append(plan, planned{
			Name: e.Name, Kind: e.Kind, Package: e.Package, Versions: e.Versions, LastVersions: e.LastVersions,
			Command: e.Shown.Command, URL: e.Shown.URL, Manifest: e.Manifest,
			Env: slices.Sorted(maps.Keys(e.Env)), Headers: slices.Sorted(maps.Keys(e.Headers)), Unset: e.Unset,
			Network: e.Network, Wrapped: len(e.Wrapper) > 0, Sandbox: e.Sandbox, Tags: e.Tags,
		})
	}
	return j.print(j.out, func(w io.Writer, o report.Options) error {
		if o.Format == report.FormatJSON {
			return report.JSON(w, struct {
				SchemaVersion int       `json:"schema_version"`
				Servers       []planned `json:"servers"`
			}{grading.SchemaVersion, plan})
		}
		buffered := bufio.NewWriter(w)
		table := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tKIND\tWOULD RUN")
		for _, p := range plan {
			fmt.Fprintf(table, "%s\t%s\t%s\n", text.Inert(text.Line(p.Name)), p.Kind, text.Inert(text.Line(p.describe())))
		}
		fmt.Fprintf(table, "\nThe corpus is valid; %s would be scanned.\n", text.Plural(len(plan), "server"))
		return cmp.Or(table.Flush(), buffered.Flush())
	})
}

func (p planned) describe() string {
	parts := []string{p.Package, p.Manifest}
	if p.LastVersions > 0 {
		parts[0] += fmt.Sprintf(" (last %d versions)", p.LastVersions)
	} else if len(p.Versions) > 0 {
		parts[0] += "@" + strings.Join(p.Versions, ",")
	}
	parts = append(append(parts, p.Command...), p.URL)
	note := func(applies bool, words string) {
		if applies {
			parts = append(parts, "["+words+"]")
		}
	}
	note(len(p.Env) > 0, "env: "+strings.Join(p.Env, ", "))
	note(len(p.Headers) > 0, "headers: "+strings.Join(p.Headers, ", "))
	note(p.Network, "with network")
	note(p.Wrapped, "through a wrapper")
	note(p.Sandbox == "off", "sandbox off")
	note(len(p.Unset) > 0, "needs-config: set "+strings.Join(p.Unset, ", "))
	return strings.Join(parts, " ")
}
