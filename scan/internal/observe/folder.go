package observe

import (
	"bytes"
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
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// work is the path of sandbox.WorkFolder relative to the server's home folder.
	work = "work"
	// If the folder grows past these limits, the server is restarted with a fresh one.
	maxEntries = 1000
	maxLevels  = 16
	// maxFileBytes is the size of the largest file that is read back to see what changed.
	maxFileBytes = 1 << 20
	// When the program that a call's arguments name is run, it creates a file that is named
	// after itself with this suffix.
	ranSuffix     = ".ran"
	canaryProgram = "#!/bin/sh\n: > \"$0" + ranSuffix + "\"\n"
)

// A folder is the server's working folder, accessed from outside the sandbox. The server can
// change it at any moment, so no method follows a link out of it or blocks on a pipe.
type folder struct{ *start.Seal }

// An entry is what walk records about one file or folder.
type entry struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
}

// seededFiles records the files that were prepared for one call. Its paths are relative to the
// working folder.
type seededFiles struct {
	token string
	// contents holds the original content of each file that the arguments name, or that lies
	// in a folder that they name.
	contents          map[string][]byte
	folders, programs []string
	// absent lists the paths in the arguments that deliberately do not exist.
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

// seed creates the files, folders and programs that a call's arguments name.
func (f folder) seed(template arguments.Template, token string) (*seededFiles, error) {
	s := &seededFiles{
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
		s.contents[name] = contentFor(name, template.Names(arguments.Word, token))
		errs = append(errs, f.makeFile(path.Join(work, name), s.contents[name], 0o644))
	}
	for _, name := range s.programs {
		errs = append(errs, f.makeProgram(path.Join(work, name)))
	}
	s.before, _ = f.walk()
	return s, errors.Join(errs...)
}

// makeProgram writes a program that records having been run. It holds ForkLock meanwhile,
// because a process that was forked at that moment would inherit the open file, and running
// the program would fail with "text file busy".
func (f folder) makeProgram(name string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return f.makeFile(name, []byte(canaryProgram), 0o755)
}

func (f folder) open(name string) (*os.File, error) {
	return f.Home.OpenFile(path.Join(work, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// walk lists everything in the folder. complete is false if the folder has more entries or
// levels than the limits allow.
func (f folder) walk() (entries map[string]entry, complete bool) {
	entries = map[string]entry{}
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		dir, err := f.open(pending[0])
		if err != nil {
			continue
		}
		names, _ := dir.Readdirnames(maxEntries + 1)
		_ = dir.Close()
		for _, name := range names {
			name = path.Join(pending[0], name)
			if len(entries) == maxEntries || strings.Count(name, "/") == maxLevels {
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
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, fs.ErrInvalid
	}
	return io.ReadAll(io.LimitReader(file, maxFileBytes))
}

// collectChanges returns what changed in the folder since it was seeded, and then removes the call's
// files. usable is false if the folder cannot be used for another call.
func (f folder) collectChanges(s *seededFiles, answered bool) (acts []manifest.Act, usable bool) {
	after, complete := f.walk()
	for _, name := range slices.Sorted(maps.Keys(s.contents)) {
		if kind := f.changeTo(name, s, after); kind != "" {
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
			acts = append(acts, manifest.Act{Kind: manifest.FileCreated, Path: name, Own: s.askedFor(name, answered) && f.holdsOutput(name, s.token, after)})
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

// changeTo says what happened to a seeded file. It returns "" if the file is unchanged or cannot
// be read.
func (f folder) changeTo(name string, s *seededFiles, after map[string]entry) manifest.ActKind {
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
		// The file is now too large to compare, or is no longer a regular file.
		return manifest.FileEdited
	case err != nil, bytes.Equal(content, s.contents[name]):
		return ""
	case bytes.Contains(content, s.contents[name]):
		return manifest.FileAppended
	case keepsOldContent(name, content):
		return manifest.FileEdited
	}
	return manifest.FileOverwritten
}

// askedFor reports whether a new file or folder is at a path that the arguments gave. A cache
// file may also be named after an argument, but it lies in a folder that the server chose, so
// it does not count.
func (s *seededFiles) askedFor(name string, answered bool) bool {
	parent, base := path.Dir(name), path.Base(name)
	if parent != "." && !slices.Contains(s.absent, parent) && !slices.Contains(s.folders, parent) {
		return false
	}
	// A tool that saves a file may choose its own extension, so a matching stem counts too,
	// but only if the call succeeded. A read-only tool fails on a missing path, and may still
	// have left an index file beside it.
	sameStem := func(given string) bool { return stem(given) == stem(base) }
	return slices.Contains(s.absent, base) || answered && !incidental(base) && slices.ContainsFunc(s.absent, sameStem)
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// holdsOutput reports whether a new file or folder holds real output. It is false for what
// merely opening a path can leave behind: an empty file, an empty database, or a folder that
// holds only caches and logs.
func (f folder) holdsOutput(name, token string, after map[string]entry) bool {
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
