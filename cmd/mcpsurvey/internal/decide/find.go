package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// A target is what the publisher decides on: one finding on one definition of a tool.
type target struct {
	server, tool, toolHash string
	grading.Finding
	// lapsed is the last decision on the finding, if that decision no longer applies.
	lapsed *facts.Correction
}

// findTargets returns the targets of the fingerprints or group ids. It grades only the servers
// that are expected to have them, and looks through the whole run only if one is not found there.
func findTargets(ctx context.Context, run *runs.Run, typed []string) (targets []target, err error) {
	var ids []string
	for _, id := range typed {
		ids = append(ids, strings.ToLower(strings.TrimSpace(id)))
	}
	expected := expectedServers(run, ids)
	if targets, err = targetsOn(ctx, run, expected, ids); !errors.Is(err, errNoFinding) {
		return targets, err
	}
	x, err := index(run)
	if err != nil {
		return nil, err
	}
	for server := range x.Servers(ctx, &err) {
		found := targetsIn([]grading.Server{*server})
		if slices.ContainsFunc(ids, func(id string) bool { return found[id] != nil }) {
			expected[server.Name] = true
		}
	}
	if err != nil {
		return nil, err
	}
	return targetsOn(ctx, run, expected, ids)
}

var errNoFinding = errors.New("no finding in the run has the fingerprint or group")

// targetsOn is findTargets for only the named servers.
func targetsOn(ctx context.Context, run *runs.Run, names map[string]bool, ids []string) (targets []target, err error) {
	servers, err := gradeServers(ctx, run, func(server string) bool { return names[server] })
	if err != nil {
		return nil, err
	}
	found := targetsIn(servers)
	for _, id := range ids {
		if found[id] == nil {
			return nil, fmt.Errorf("%w %q; triage lists them", errNoFinding, id)
		}
		targets = append(targets, found[id]...)
	}
	return targets, nil
}

// expectedServers names the servers that probably have the findings with these fingerprints or
// group ids. A group id's prefix identifies its server. A fingerprint is only a hash, so it is
// looked up in the run's decisions and its table of findings.
func expectedServers(run *runs.Run, fingerprints []string) map[string]bool {
	wanted, servers := map[string]bool{}, map[string]bool{}
	for _, fingerprint := range fingerprints {
		wanted[fingerprint] = true
	}
	if groups := slices.DeleteFunc(slices.Clone(fingerprints), func(id string) bool { return !strings.HasPrefix(id, "g") }); len(groups) > 0 {
		for _, listing := range run.Captured {
			prefix := triage.GroupPrefix(listing.Server)
			if slices.ContainsFunc(groups, func(group string) bool { return strings.HasPrefix(group, prefix) }) {
				servers[listing.Server] = true
			}
		}
	}
	for _, c := range run.Corrections {
		if wanted[c.Fingerprint] {
			servers[c.Server] = true
		}
	}
	// A table that is missing, damaged or out of date only makes the search slower.
	_ = searchFindings(filepath.Join(run.Dir, "parquet", "findings.parquet"), wanted, servers)
	return servers
}

// searchFindings adds to servers the server of each row that has a wanted
// fingerprint. Reading two columns alone is many times quicker than reading rows.
func searchFindings(path string, wanted, servers map[string]bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	table, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return err
	}
	matches := map[int]bool{}
	err = eachValue(table, "fingerprint", func(row int, fingerprint []byte) {
		if wanted[string(fingerprint)] {
			matches[row] = true
		}
	})
	return errors.Join(err, eachValue(table, "server", func(row int, server []byte) {
		if matches[row] {
			servers[string(server)] = true
		}
	}))
}

func eachValue(table *parquet.File, columnName string, visit func(row int, value []byte)) error {
	column := table.Root().Column(columnName)
	if column == nil {
		return fmt.Errorf("there is no column %s", columnName)
	}
	row := 0
	for _, group := range table.RowGroups() {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.Index()])
		_, err := parquet.CopyValues(parquet.ValueWriterFunc(func(values []parquet.Value) (int, error) {
			for _, value := range values {
				visit(row, value.ByteArray())
				row++
			}
			return len(values), nil
		}), reader)
		if err = errors.Join(err, reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

// index indexes a run's captures from the list in its record, without reading them. An
// unfinished run has no such list, so its captures are read.
func index(run *runs.Run) (survey.Index, error) {
	if len(run.Captured) == 0 {
		return survey.FromRun(run)
	}
	return survey.Listed(run), nil
}

// gradeServers grades every version of the wanted servers.
func gradeServers(ctx context.Context, run *runs.Run, wanted func(server string) bool) ([]grading.Server, error) {
	x, err := index(run)
	if err != nil {
		return nil, err
	}
	graded, err := x.Only(wanted).Survey(ctx)
	if err != nil {
		return nil, err
	}
	return graded.Servers, nil
}

// targetsIn indexes the servers' findings by fingerprint and by group id. It includes findings
// that do not await a decision, since a decision can be changed and any finding can be wrong.
// A group id selects only the group's undecided findings, so that it does not overturn
// decisions on single findings. Once all are decided, it selects them all.
func targetsIn(servers []grading.Server) map[string][]target {
	targets := map[string][]target{}
	add := func(id string, t target) {
		if !slices.ContainsFunc(targets[id], func(have target) bool { return have.toolHash == t.toolHash }) {
			targets[id] = append(targets[id], t)
		}
	}
	openGroups := map[string]bool{}
	for _, item := range triage.Queue(triage.Options{Servers: servers}) {
		t := target{item.Server, item.Name, item.ToolHash, item.Finding, item.Lapsed}
		add(item.Fingerprint, t)
		add(item.Group, t)
		openGroups[item.Group] = true
	}
	for i := range servers {
		for tool, f := range servers[i].AllFindings() {
			tool := cmp.Or(tool, &grading.Tool{})
			t := target{server: servers[i].Name, tool: tool.Name, toolHash: tool.Hash, Finding: *f}
			add(f.Fingerprint, t)
			// Confirming a suspected hint turns it into a false-hint finding with a new
			// fingerprint. Either fingerprint can name it.
			if f.Correction != nil && f.Correction.Fingerprint != "" {
				add(f.Correction.Fingerprint, t)
			}
			for _, group := range groupsOf(t.server, tool, f) {
				if !openGroups[group] {
					add(group, t)
				}
			}
		}
	}
	return targets
}

// groupsOf returns the ids of the groups that a finding is or was in. A suspected hint that
// the publisher confirmed has two: one from before the decision and one from after.
func groupsOf(server string, tool *grading.Tool, f *grading.Finding) (groups []string) {
	// A suspected hint that a model has cleared (Closed) was never shown to the publisher, so
	// it is in no group.
	if f.Accusation() || f.Lead() && !f.Closed {
		groups = append(groups, triage.GroupOf(server, tool, f))
	}
	asLead := *f
	asLead.Rule = "suspected-hint"
	if f.Accusation() && f.Correction != nil && f.Correction.Fingerprint == asLead.FingerprintOn(server, tool.Name) {
		groups = append(groups, triage.GroupOf(server, tool, &asLead))
	}
	return groups
}

// findTool finds the tool that is named as SERVER/TOOL, in the newest version that lists it.
// Both names may hold a slash. A server can list two tools under one name, so the function
// wanted chooses between them by hash.
func findTool(ctx context.Context, run *runs.Run, name string, wanted func(toolHash string) bool) (*grading.Server, *grading.Tool, error) {
	servers, err := gradeServers(ctx, run, func(server string) bool { return strings.HasPrefix(name, server+"/") })
	if err != nil {
		return nil, nil, err
	}
	var others []string
	for i := range slices.Backward(servers) {
		server := &servers[i]
		for j := range server.Tools {
			fullName := server.Name + "/" + server.Tools[j].Name
			if fullName == name && wanted(server.Tools[j].Hash) {
				return server, &server.Tools[j], nil
			}
			others = append(others, fullName)
		}
	}
	if meant := text.Suggest(name, others); meant != "" {
		return nil, nil, fmt.Errorf("the run has no tool %q; did you mean %q?", name, meant)
	}
	return nil, nil, fmt.Errorf("the run has no tool %q; name it as SERVER/TOOL, which search can find", name)
}
