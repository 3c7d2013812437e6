// Package labelled reads the manifests and labels that the model is trained on
// and that grading is measured against. grading/labels/README.md describes them.
package labelled

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Label holds one letter each for a tool's effect and its reach.
type Label struct{ Effect, Reach string }

// These are the letters that a label can have, as grading/labels/README.md defines them. U
// means unclear, and is never scored.
const (
	Effects    = "RASMDXWU"
	Writers    = "ASMDXW"
	Destroyers = "DX"
	Reaches    = "OVCU"
)

// Is reports whether the effect is one of the letters.
func (l Label) Is(effects string) bool { return l.Effect != "" && strings.Contains(effects, l.Effect) }

// Server is a manifest with the labels of its tools, by name.
type Server struct {
	*manifest.Manifest
	// Vendor identifies the server's author. Servers of one author tend to be written alike.
	Vendor string
	Labels map[string]Label
}

// Files holds the paths of the labelled data.
type Files struct {
	// Manifests are folders of manifest files, or runs.
	Manifests []string
	Labels    string
	// Sources is a table that gives each server's vendor. If it is empty, each server counts
	// as its own vendor.
	Sources string
}

// Read returns the servers that have a label, in the order of their files.
func Read(files Files) ([]Server, error) {
	labels, err := readLabels(files.Labels)
	if err != nil {
		return nil, err
	}
	vendors := map[string]string{}
	if files.Sources != "" {
		if err := readTable(files.Sources, 6, func(fields []string) error {
			vendors[fields[0]] = fields[1]
			return nil
		}); err != nil {
			return nil, err
		}
	}
	var servers []Server
	for _, folder := range files.Manifests {
		manifests, err := readManifests(folder)
		if err != nil {
			return nil, err
		}
		for _, m := range manifests {
			if m.Status == manifest.OK && labels[m.Server] != nil {
				servers = append(servers, Server{m, cmp.Or(vendors[m.Server], m.Server), labels[m.Server]})
			}
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s: no label names a server in %s; the first column must hold the servers' names there", files.Labels, strings.Join(files.Manifests, " or "))
	}
	return servers, nil
}

func readLabels(file string) (map[string]map[string]Label, error) {
	labels := map[string]map[string]Label{}
	return labels, readTable(file, 4, func(fields []string) error {
		server, tool, l := fields[0], fields[1], Label{fields[2], fields[3]}
		if len(l.Effect) != 1 || !l.Is(Effects) || len(l.Reach) != 1 || !strings.Contains(Reaches, l.Reach) {
			return fmt.Errorf("the effect must be one letter of %s and the reach one of %s", Effects, Reaches)
		}
		if earlier, repeated := labels[server][tool]; repeated && earlier != l {
			return fmt.Errorf("%q has a different label further up; keep one", tool)
		}
		if labels[server] == nil {
			labels[server] = map[string]Label{}
		}
		labels[server][tool] = l
		return nil
	})
}

// readTable calls visit for each row of a tab-separated file. It skips comments and the
// header.
func readTable(file string, columns int, visit func(fields []string) error) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(string(text.Decode(data)), "\n") {
		line = strings.TrimRight(line, "\r")
		if line == "" || strings.HasPrefix(line, "server\t") || strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(line, "\t")
		if len(fields) != columns {
			return fmt.Errorf("%s:%d: found %d columns; give %d, separated by tabs", file, i+1, len(fields), columns)
		}
		if err := visit(fields); err != nil {
			return fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	return nil
}

func readManifests(path string) ([]*manifest.Manifest, error) {
	if run, err := runs.Open(path); err == nil {
		return run.Captures()
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a folder of manifests nor a run; see grading/labels/README.md for where to get them", path)
	}
	var manifests []*manifest.Manifest
	for _, entry := range entries {
		if entry.IsDir() || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		m, err := runs.ReadManifest(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifests, nil
}
