package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// FromRun loads all that a run stores.
func FromRun(run *runs.Run) (*Inputs, error) {
	in, err := captured(run)
	if err != nil {
		return nil, err
	}
	in.Previous, err = run.Previous()
	return in, err
}

// captured returns the captures that can be read beside the error for those that cannot.
func captured(run *runs.Run) (*Inputs, error) {
	captures, err := run.Captures()
	return &Inputs{Record: run.Record, Captures: captures}, err
}

// WarnUnfinished tells of a run that may lack servers.
func (in *Inputs) WarnUnfinished(warn func(format string, args ...any)) {
	if in.Unfinished() {
		warn("run %s is unfinished, so servers may be missing; scan --resume finishes it", in.ID)
	}
}

// Load reads manifest files, folders of them, runs, and "-" for stdin. Only a run
// on its own keeps its ID. A bad file is an error if it is the only one, and a
// failed row among several.
func Load(ctx context.Context, paths []string, stdin io.Reader) (*Inputs, error) {
	return load(ctx, paths, stdin, 0)
}

// manyCaptures is the size from which packing them is worth its time.
const manyCaptures = 1000

// LoadForReports is Load for inputs that are only to be graded, saved and
// reported. Many captures are packed, so that their text takes little memory.
func LoadForReports(ctx context.Context, paths []string, stdin io.Reader) (*Inputs, error) {
	return load(ctx, paths, stdin, manyCaptures)
}

func load(ctx context.Context, paths []string, stdin io.Reader, packFrom int) (*Inputs, error) {
	return Interruptible(ctx, func() (*Inputs, error) {
		parts, files, err := findSources(paths, packFrom)
		if err != nil {
			return nil, err
		} else if len(paths) == 1 && len(parts) == 1 {
			return parts[0], nil
		}
		loose, err := readManifests(files, stdin, len(parts)+len(files) > 1, packFrom > 0 && len(files) >= packFrom)
		if err != nil {
			return nil, err
		}
		in := combine(append(parts, &Inputs{Captures: loose}))
		return in, in.tellApart()
	})
}

func findSources(paths []string, packFrom int) (parts []*Inputs, files []string, err error) {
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
		run.PackFrom = packFrom
		part, err := FromRun(run)
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, part)
	}
	// A file that is named twice is still one row.
	slices.Sort(files)
	return parts, slices.Compact(files), nil
}

func readManifests(files []string, stdin io.Reader, failuresAsRows, pack bool) ([]*manifest.Manifest, error) {
	read := make([][]*manifest.Manifest, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		readers.Go(func() (err error) {
			if read[i], err = readManifestFile(file, stdin); err != nil && failuresAsRows {
				read[i], err = []*manifest.Manifest{failedRow(file, err)}, nil
			}
			if pack {
				for _, m := range read[i] {
					m.Pack()
				}
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(read...)
	nameAfterFolders(all)
	return all, nil
}

// genericFileName matches a file's name that says what the file holds, but not whose it is.
var genericFileName = regexp.MustCompile(`(?i)^(?:(?:mcp|tools?|list|manifest|server|capture|index|info)[-_.]?)+$`)

// nameAfterFolders renames the servers of a layout such as servers/NAME/tools.json,
// which would otherwise all be called "tools". A file that has no namesake keeps
// its name, because baselines refer to it.
func nameAfterFolders(manifests []*manifest.Manifest) {
	namesakes := map[string][]*manifest.Manifest{}
	for _, m := range manifests {
		if m.Version == "" && m.Server == fileStem(m.File) && genericFileName.MatchString(m.Server) {
			namesakes[m.Server] = append(namesakes[m.Server], m)
		}
	}
	for _, group := range namesakes {
		for _, m := range group {
			if folder := filepath.Dir(m.File); len(group) > 1 && filepath.IsLocal(filepath.Base(folder)) && folder != "." {
				m.Server = strings.ToValidUTF8(filepath.Base(folder), "\ufffd")
			}
		}
	}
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

// readManifestFile returns one manifest, or one for each server of a catalogue.
func readManifestFile(file string, stdin io.Reader) ([]*manifest.Manifest, error) {
	if file != "-" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		return parseManifests(file, data)
	}
	data, err := io.ReadAll(stdin)
	if err != nil {
		return nil, err
	}
	manifests, err := parseManifests("stdin", data)
	for _, m := range manifests {
		m.File = ""
	}
	return manifests, err
}

func parseManifests(file string, data []byte) ([]*manifest.Manifest, error) {
	m, err := manifest.Parse(file, data)
	if errors.Is(err, manifest.ErrCatalogue) {
		return manifest.ParseCatalogue(file, data)
	} else if err != nil {
		return nil, err
	}
	return []*manifest.Manifest{m}, nil
}

func failedRow(file string, err error) *manifest.Manifest {
	return &manifest.Manifest{
		Server: strings.ToValidUTF8(fileStem(file), "\ufffd"), Status: manifest.ProtocolError, Phase: "list", File: file,
		Error: strings.ToValidUTF8(err.Error(), "\ufffd"), Origin: manifest.Origin{Kind: "manifest"},
	}
}
