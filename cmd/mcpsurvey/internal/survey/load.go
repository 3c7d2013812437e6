package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// unfinished reports whether the index is of a run whose scan was killed, or still goes on.
func (x Index) unfinished() bool { return x.ID != "" && x.Finished.IsZero() }

// WarnUnfinished warns if the run is unfinished, since it may then lack servers.
func (x Index) WarnUnfinished(warn func(format string, args ...any)) {
	if x.unfinished() {
		warn("run %s is unfinished, so servers may be missing; scan --resume finishes it", x.ID)
	}
}

// Load indexes manifest files, folders of them, runs, and "-" for standard input. The index
// has a run's ID only if that run is the only path. A bad file is an error if it is the only
// input. Among several inputs, it is reported as a failed capture.
func Load(ctx context.Context, paths []string, stdin io.Reader) (Index, error) {
	return Interruptible(ctx, func() (Index, error) {
		parts, files, err := findSources(paths)
		if err != nil {
			return Index{}, err
		} else if len(paths) == 1 && len(parts) == 1 {
			return parts[0], nil
		}
		loose, err := indexManifests(files, stdin, len(parts)+len(files) > 1)
		if err != nil {
			return Index{}, err
		}
		x := combine(append(parts, Index{Record: &runs.Record{}, captures: loose}))
		return x, tellApart(x)
	})
}

func findSources(paths []string) (parts []Index, files []string, err error) {
	for _, path := range paths {
		if path == "-" {
			files = append(files, path)
			continue
		}
		run, err := runs.Open(path)
		if errors.Is(err, runs.ErrNotRun) {
			found, err := manifestFiles(path)
			if err != nil {
				return nil, nil, err
			}
			files = append(files, found...)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		part, err := FromRun(run)
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, part)
	}
	// A file that is named twice is graded only once.
	slices.Sort(files)
	return parts, slices.Compact(files), nil
}

// indexManifests indexes manifest files. The argument several says that the survey has more
// than one input, in which case a bad file becomes a failed capture and not an error.
func indexManifests(files []string, stdin io.Reader, several bool) ([]capture, error) {
	found, problems := make([][]capture, len(files)), make([]error, len(files))
	inParallel(len(files), func(i int) {
		if found[i], problems[i] = indexManifest(files[i], stdin, several); problems[i] != nil && several {
			found[i], problems[i] = []capture{held(failedRow(files[i], problems[i]))}, nil
		}
	})
	all := slices.Concat(found...)
	return all, cmp.Or(errors.Join(problems...), nameAfterFolders(all))
}

// indexManifest returns one capture, or one for each server of a catalogue.
func indexManifest(file string, stdin io.Reader, several bool) (captures []capture, err error) {
	name, path, data := file, file, []byte(nil)
	if file == "-" {
		name, path = "stdin", ""
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, err
	}
	m, err := manifest.Parse(name, data)
	manifests := []*manifest.Manifest{m}
	if errors.Is(err, manifest.ErrCatalogue) {
		manifests, err = manifest.ParseCatalogue(name, data)
	} else if info, statErr := os.Stat(path); err == nil && several && statErr == nil && info.Mode().IsRegular() {
		// Only a regular file among several inputs is read again later. A pipe cannot be read
		// twice, and a single file can simply stay in memory.
		return []capture{stored(m)}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, m := range manifests {
		m.File = path
		captures = append(captures, held(m))
	}
	return captures, nil
}

// genericFileName matches a file name such as "tools" or "manifest", which does not identify a
// server.
var genericFileName = regexp.MustCompile(`(?i)^(?:(?:mcp|tools?|list|manifest|server|capture|index|info)[-_.]?)+$`)

// nameAfterFolders names servers after their folders in a layout such as
// servers/NAME/tools.json, where they would otherwise all be called "tools". A server whose
// name is already unique keeps it, because baselines refer to that name.
func nameAfterFolders(captures []capture) (err error) {
	namesakes := map[string][]*capture{}
	for i, c := range captures {
		if c.version == "" && c.Server == fileStem(c.path) && genericFileName.MatchString(c.Server) {
			namesakes[c.Server] = append(namesakes[c.Server], &captures[i])
		}
	}
	for _, group := range namesakes {
		for _, c := range group {
			if folder := filepath.Dir(c.path); len(group) > 1 && filepath.IsLocal(filepath.Base(folder)) && folder != "." {
				if *c, err = c.renamed(strings.ToValidUTF8(filepath.Base(folder), "\ufffd"), false); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func fileStem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// manifestFiles returns path itself, or the JSON files below it. Runs below it
// are passed over, since grade --out may have put them there.
func manifestFiles(root string) (files []string, err error) {
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file or folder; name a manifest, a folder of manifests or a run", root)
	} else if err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	// The separator makes the walk follow a root that is a link.
	err = filepath.WalkDir(filepath.Clean(root)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Clean(path) == filepath.Clean(root) {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if entry.IsDir() {
			if _, err := runs.Open(path); hidden || err == nil {
				return filepath.SkipDir
			}
		} else if !hidden && strings.EqualFold(filepath.Ext(path), ".json") && entry.Type()&^fs.ModeSymlink == 0 {
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: holds no .json manifests and is not a run; if it holds runs, name one of them or its \"latest\" file", root)
	}
	return files, err
}

func failedRow(file string, err error) *manifest.Manifest {
	return &manifest.Manifest{
		Server: strings.ToValidUTF8(fileStem(file), "\ufffd"), Status: manifest.ProtocolError, Phase: "list", File: file,
		Error: strings.ToValidUTF8(err.Error(), "\ufffd"), Origin: manifest.Origin{Kind: "manifest"},
	}
}
