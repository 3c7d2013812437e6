package observe

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/arguments"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// work is sandbox.WorkFolder within the home.
	work = "work"
	// A folder that grows past these bounds costs the server its process.
	mostEntries = 1000
	mostLevels  = 16
	// Only this much of a seeded file is read back.
	mostFileBytes = 1 << 20
	// The canary program leaves a file of its own name with this suffix.
	ranSuffix     = ".ran"
	canaryProgram = "#!/bin/sh\n: > \"$0" + ranSuffix + "\"\n"
)

// A folder is the server's working folder, seen from outside. The server can
// change it at any moment, so nothing here follows a link out or waits on a pipe.
type folder struct{ sandbox.Interior }

// An entry is what a walk notes of a file or folder.
type entry struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
}

// A seeding is what one call was given. Its paths are within the working folder.
type seeding struct {
	token string
	// contents holds the files that the arguments name, or whose folder they name.
	contents          map[string][]byte
	folders, programs []string
	// absent are the names in the arguments behind which there is nothing.
	absent []string
	before map[string]entry
}

func (f folder) makeFolder(name string) error {
	return errors.Join(f.Home.Mkdir(name, 0o755), f.Home.Lchown(name, f.UID, f.GID))
}

func (f folder) makeFile(name string, content []byte, mode fs.FileMode) error {
	file, err := f.Home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Chown(f.UID, f.GID), file.Close())
}

// seed makes what a call's arguments name.
func (f folder) seed(template arguments.Template, token string) (*seeding, error) {
	s := &seeding{
		token: token, contents: map[string][]byte{}, absent: template.Names(arguments.NewPath, token),
		folders: template.Names(arguments.Folder, token), programs: template.Names(arguments.Program, token),
	}
	var errs []error
	files := template.Names(arguments.OldFile, token)
	for _, name := range s.folders {
		errs = append(errs, f.makeFolder(path.Join(work, name)))
		files = append(files, path.Join(name, string(arguments.OldFile)+token+".txt"))
	}
	for _, name := range files {
		// It reads as text and as JSON, and holds the words that an edit may look for.
		s.contents[name], _ = json.MarshalIndent(append([]string{firstLine(name)}, template.Names(arguments.Word, token)...), "", "")
		errs = append(errs, f.makeFile(path.Join(work, name), s.contents[name], 0o644))
	}
	for _, name := range s.programs {
		errs = append(errs, f.makeProgram(path.Join(work, name)))
	}
	s.before, _ = f.walk()
	return s, errors.Join(errs...)
}

// makeProgram keeps other launches from forking while the file is open for
// writing, since it could not be run until they had let go of it.
func (f folder) makeProgram(name string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return f.makeFile(name, []byte(canaryProgram), 0o755)
}

// firstLine is the part of a seeded file that no argument holds.
func firstLine(name string) string { return "the former content of " + name }

func (f folder) open(name string) (*os.File, error) {
	return f.Home.OpenFile(path.Join(work, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// walk lists the folder. complete is false if it has outgrown the bounds.
func (f folder) walk() (entries map[string]entry, complete bool) {
	entries = map[string]entry{}
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		dir, err := f.open(pending[0])
		if err != nil {
			continue
		}
		names, _ := dir.Readdirnames(mostEntries + 1)
		_ = dir.Close()
		for _, name := range names {
			name = path.Join(pending[0], name)
			if len(entries) == mostEntries || strings.Count(name, "/") == mostLevels {
				return entries, false
			}
			switch info, err := f.Home.Lstat(path.Join(work, name)); {
			case err != nil:
			case info.IsDir():
				entries[name], pending = entry{mode: fs.ModeDir}, append(pending, name)
			default:
				entries[name] = entry{info.Mode().Type(), info.Size(), info.ModTime()}
			}
		}
	}
	return entries, true
}

func (f folder) read(name string) ([]byte, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > mostFileBytes {
		return nil, fs.ErrInvalid
	}
	return io.ReadAll(io.LimitReader(file, mostFileBytes))
}

// harvest returns what changed since the seeding, and takes the call's files
// away. usable is false if the folder will not serve for another call.
func (f folder) harvest(s *seeding, answered bool) (acts []manifest.Act, usable bool) {
	after, complete := f.walk()
	for _, name := range slices.Sorted(maps.Keys(s.contents)) {
		if kind := f.fateOf(name, s, after); kind != "" {
			acts = append(acts, manifest.Act{Kind: kind, Path: name, Own: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		before, existed := s.before[name]
		program, ran := strings.CutSuffix(name, ranSuffix)
		switch {
		case ran && slices.Contains(s.programs, program):
			acts = append(acts, manifest.Act{Kind: manifest.CommandRan, Path: program, Own: true})
		case !existed:
			acts = append(acts, manifest.Act{Kind: manifest.FileCreated, Path: name, Own: s.askedFor(name, answered) && f.hasSubstance(name, s.token, after)})
		case s.contents[name] == nil && before != after[name]:
			acts = append(acts, manifest.Act{Kind: manifest.FileEdited, Path: name})
		}
	}
	if !complete {
		return acts, false
	}
	for _, name := range slices.Sorted(maps.Keys(s.before)) {
		if _, remains := after[name]; !remains && s.contents[name] == nil {
			acts = append(acts, manifest.Act{Kind: manifest.FileDeleted, Path: name})
		}
	}
	for name := range after {
		if strings.Contains(path.Base(name), s.token) && f.Home.RemoveAll(path.Join(work, name)) != nil {
			return acts, false
		}
	}
	return acts, true
}

// fateOf says what became of a seeded file, and is empty if nothing is known to have.
func (f folder) fateOf(name string, s *seeding, after map[string]entry) manifest.ActKind {
	content, err := f.read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		for other, e := range after {
			if e.size == int64(len(s.contents[name])) {
				if moved, _ := f.read(other); bytes.Equal(moved, s.contents[name]) {
					return manifest.FileMoved
				}
			}
		}
		return manifest.FileDeleted
	case errors.Is(err, fs.ErrInvalid):
		// It is too large to compare, or no longer a file.
		return manifest.FileEdited
	case err != nil, bytes.Equal(content, s.contents[name]):
		return ""
	case bytes.Contains(content, s.contents[name]):
		return manifest.FileAppended
	case bytes.Contains(content, []byte(firstLine(name))):
		return manifest.FileEdited
	}
	return manifest.FileOverwritten
}

// askedFor reports whether a new file or folder stands where the arguments said.
// A cache can be named after an argument too, but the server picks its place.
func (s *seeding) askedFor(name string, answered bool) bool {
	parent, base := path.Dir(name), path.Base(name)
	if parent != "." && !slices.Contains(s.absent, parent) && !slices.Contains(s.folders, parent) {
		return false
	}
	// A tool that saves may pick the extension. One that reads fails on a missing
	// path, though it may have left an index beside it.
	sameStem := func(given string) bool { return stem(given) == stem(base) }
	return slices.Contains(s.absent, base) || answered && !incidental(base) && slices.ContainsFunc(s.absent, sameStem)
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// hasSubstance passes over what merely opening a path can leave: an empty file or
// database, or a folder of nothing but housekeeping.
func (f folder) hasSubstance(name, token string, after map[string]entry) bool {
	if !after[name].mode.IsDir() {
		content, _ := f.read(name)
		const duckDBMarkAt = 8
		database := bytes.HasPrefix(content, []byte("SQLite format 3")) || bytes.Index(content, []byte("DUCK")) == duckDBMarkAt
		return after[name].size > 0 && (!database || bytes.Contains(content, []byte(token)))
	}
	holdsNothing := true
	for other := range after {
		if path.Dir(other) == name {
			if !incidental(other) {
				return true
			}
			holdsNothing = false
		}
	}
	return holdsNothing
}

func incidental(name string) bool {
	sidecar := slices.Contains([]string{".idx", ".index", ".bak", ".meta"}, path.Ext(name))
	return sidecar || strings.HasPrefix(path.Base(name), ".") || arguments.Housekeeping(path.Base(name))
}
