//go:build e2e

package code

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

var (
	labelled = flag.String("labelled", "", "a folder with servers.toml, manifests/ and labels.tsv, whose servers were labelled from their source")
	cacheDir = flag.String("cache", "", "the install cache (default: the user's)")
	saveDir  = flag.String("save", "", "a folder in which to save each server's excerpts")
)

// TestE2ELabelledSource installs the labelled servers, but launches none. It measures how many
// handlers are found, and how many excerpts hold the line on which a label rests.
func TestE2ELabelledSource(t *testing.T) {
	if *labelled == "" {
		t.Skip("give -labelled FOLDER to measure")
	}
	servers, err := corpus.Load(filepath.Join(*labelled, "servers.toml"), corpus.Options{})
	must(t, err)
	cache, err := install.Open(install.Options{Dir: *cacheDir})
	must(t, err)
	defer cache.Close()
	lines := labelledLines(t)

	var tools, found, withLine, holdingLine int
	for _, entry := range servers.Entries {
		m, err := runs.ReadManifest(filepath.Join(*labelled, "manifests", entry.Name+".json"))
		must(t, err)
		pkg, err := cache.Install(t.Context(), install.Request{Kind: entry.Kind, Package: entry.Package, Version: entry.Versions[0], Bin: entry.Bin})
		must(t, err)
		code, err := Job(t.Context(), resolve.Settings{}.Job(entry, entry.Versions[0]), pkg, m.Tools)
		pkg.Release()
		must(t, err)
		if *saveDir != "" {
			data, err := json.Marshal(code)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(*saveDir, entry.Name+".json"), data, 0o600))
		}
		for _, tool := range code.Tools {
			if tools++; tool.Missing == "" {
				found++
			} else {
				t.Logf("%s %s: %s", entry.Name, tool.Name, tool.Missing)
			}
			if where := lines[[2]string{entry.Name, tool.Name}]; strings.Contains(where, ":") {
				withLine++
				if _, pieces := code.Excerpt(tool.Name); holdsLine(pieces, where) {
					holdingLine++
				} else {
					t.Logf("%s %s: the excerpt lacks %s (found by %s, cut: %v)", entry.Name, tool.Name, where, tool.FoundBy, tool.Cut)
				}
			}
		}
	}
	t.Logf("handlers found: %d of %d; excerpts with the labelled line: %d of %d", found, tools, holdingLine, withLine)
	if tools == 0 || found*100 < tools*95 || holdingLine*100 < withLine*85 {
		t.Error("want 95% of the handlers, and the labelled line in 85% of the excerpts")
	}
}

// labelledLines returns the column "where" by server and tool.
func labelledLines(t *testing.T) map[[2]string]string {
	t.Helper()
	file, err := os.Open(filepath.Join(*labelled, "labels.tsv"))
	must(t, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	must(t, err)
	lines := map[[2]string]string{}
	for _, row := range rows[1:] {
		lines[[2]string{row[0], row[1]}] = row[len(row)-1]
	}
	return lines
}

// holdsLine takes where as file:line, or as file:line:column for a minified file.
func holdsLine(pieces []manifest.CodePiece, where string) bool {
	parts := append(strings.Split(where, ":"), "")
	line, _ := strconv.Atoi(parts[1])
	column, _ := strconv.Atoi(parts[2])
	for _, piece := range pieces {
		lines := strings.Split(piece.Text, "\n")
		if piece.File != parts[0] || line < piece.Line || line >= piece.Line+len(lines) {
			continue
		}
		start := 1
		if line == piece.Line {
			start = piece.Column
		}
		if column == 0 || column >= start && column < start+len(lines[line-piece.Line]) {
			return true
		}
	}
	return false
}
