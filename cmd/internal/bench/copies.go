package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// targetTools is roughly the number of tools in all public MCP servers.
const targetTools = 211_400

// originals returns the manifests in a run or a folder that have at least one tool.
func originals(path string) (found []*manifest.Manifest, err error) {
	folder := path
	if run, err := runs.Open(path); err == nil {
		folder = filepath.Join(run.Dir, "captures")
	} else if !errors.Is(err, runs.ErrNotRun) {
		return nil, err
	}
	names, _ := fs.Glob(os.DirFS(folder), "*.json") // A missing folder is reported as an empty one is.
	for _, name := range names {
		m, err := runs.ReadManifest(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		if m.Status == manifest.OK && len(m.Tools) > 0 {
			found = append(found, m)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s holds no manifest with tools; run make survey-all, or name a folder or run with -manifests", path)
	}
	return found, nil
}

// input is a folder of manifests to measure on, which writeCopies made.
type input struct {
	dir   string
	files []string
	tools int
}

func (in input) String() string {
	return fmt.Sprintf("%s tools in %s manifests", text.Number(in.tools), text.Number(len(in.files)))
}

// input writes copies of the original manifests. A divisor of 1 gives the full number of
// copies, and 10 gives a tenth.
func (b *bench) input(divisor int) (input, error) {
	sources, err := originals(b.manifests)
	if err != nil {
		return input{}, err
	}
	copies := b.copies
	if copies == 0 {
		tools := 0
		for _, m := range sources {
			tools += len(m.Tools)
		}
		copies = 10 * ((targetTools/10 + tools - 1) / tools)
	}
	dir, err := os.MkdirTemp(b.work, "manifests-")
	if err != nil {
		return input{}, err
	}
	return writeCopies(dir, sources, copies/divisor)
}

// writeCopies writes copies of the sources into dir. It makes every name and description
// unique, so that caching and compression do not make the copies cheaper than real servers.
func writeCopies(dir string, sources []*manifest.Manifest, copies int) (input, error) {
	in := input{dir: dir}
	for range copies {
		for _, m := range sources {
			var copied struct {
				Server string           `json:"server"`
				Tools  []map[string]any `json:"tools"`
			}
			copied.Server = fmt.Sprintf("%s-%d", m.Server, len(in.files))
			for _, tool := range m.Tools {
				in.tools++
				fields := map[string]any{}
				decoder := json.NewDecoder(strings.NewReader(string(tool.Raw)))
				decoder.UseNumber()
				if err := decoder.Decode(&fields); err != nil || fields == nil {
					return in, fmt.Errorf("%s: a tool is not a JSON object; leave that file out", m.File)
				}
				fields["name"], fields["description"] = fmt.Sprintf("%s_v%d", tool.Name, in.tools), tool.Description
				vary(fields, fmt.Sprintf(" (Edition %d.)", in.tools))
				copied.Tools = append(copied.Tools, fields)
			}
			file := filepath.Join(dir, fmt.Sprintf("%06d.json", len(in.files)))
			if err := writeJSON(file, copied); err != nil {
				return in, err
			}
			in.files = append(in.files, file)
		}
	}
	return in, nil
}

// vary adds the suffix to every description within a JSON value.
func vary(value any, suffix string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			vary(item, suffix)
		}
	case map[string]any:
		for key, member := range value {
			if description, ok := member.(string); ok && key == "description" {
				value[key] = description + suffix
			}
			vary(member, suffix)
		}
	}
}
