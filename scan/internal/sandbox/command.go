package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A command is a program found on the host, with all that it takes to run it.
type command struct {
	path string
	argv []string
	// programs are path and the interpreters behind it, as they were found.
	programs []string
	// found are the folders outside the system's in which programs were found
	// by name. shimmed are those among them that a version manager named.
	found, shimmed []string
	// userBase is where pip install --user has put Python packages.
	userBase string
	// syncedProject says that uv will run a project whose environment already exists.
	syncedProject bool
}

// A locator fills in a command.
type locator struct {
	command
	spec Spec
	// byName remembers the programs found so far, so that a version manager is asked only once
	// about each.
	byName map[string]string
}

func locate(ctx context.Context, s Spec) (*command, error) {
	l := locator{spec: s, byName: map[string]string{}}
	l.argv = slices.Concat(s.Wrapper, []string{s.Program}, s.Args)
	if s.Root != "" {
		// An image's links resolve correctly only inside the sandbox, so the warden looks the
		// program up there.
		l.path = s.Program
		return &l.command, nil
	}
	var err error
	if l.path, err = l.find(ctx, l.argv[0], os.Getenv("PATH")); err != nil {
		return nil, err
	}
	// Python finds its environment from argv[0], and a bare name could lead to another Python
	// on the PATH.
	l.argv[0] = l.path
	if s.Trusted || len(s.Wrapper) > 0 || runtime.GOOS == "windows" {
		return &l.command, nil
	}
	if err := l.follow(ctx, l.path); err != nil {
		return nil, err
	}
	if s.Interpreter != "" {
		// If it is gone, starting the program fails and says so.
		_ = l.follow(ctx, s.Interpreter)
	}
	if s.ArgPaths {
		l.addPythonPlaces(ctx)
	}
	return &l.command, ctx.Err()
}

// find returns the absolute path of a program, past any version manager's shim.
func (l *locator) find(ctx context.Context, name, searchPath string) (string, error) {
	if path, ok := l.byName[name]; ok {
		return path, nil
	}
	path, err := l.look(name, searchPath)
	if err != nil {
		return "", err
	}
	if !l.spec.Trusted && len(l.spec.Wrapper) == 0 {
		if target := l.unshim(ctx, path); target != "" {
			path, l.shimmed = target, addFolder(l.shimmed, filepath.Dir(target))
		}
	}
	if filepath.Base(name) == name {
		l.found = addFolder(l.found, filepath.Dir(path))
	}
	l.byName[name] = path
	return path, nil
}

func addFolder(folders []string, dir string) []string {
	if slices.Contains(folders, dir) || slices.Contains(strings.Split(systemPath, ":"), dir) {
		return folders
	}
	return append(folders, dir)
}

func (l *locator) look(name, searchPath string) (string, error) {
	if filepath.Base(name) == name {
		// Relative folders on the PATH are skipped. Otherwise the folder being scanned could
		// supply its own node.
		for _, dir := range filepath.SplitList(searchPath) {
			if path, err := exec.LookPath(filepath.Join(dir, name)); filepath.IsAbs(dir) && err == nil {
				return path, nil
			}
		}
		return "", fmt.Errorf("%w: %s is not on the PATH", ErrNotFound, name)
	}
	path, err := exec.LookPath(absolute(l.spec.Dir, name))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%w: %s", ErrNotFound, name)
	case err != nil:
		return "", fmt.Errorf("%s is not executable: %w", name, errors.Unwrap(err))
	}
	return path, nil
}

// absolute resolves a path from dir, or from the scanner's folder if dir is empty.
func absolute(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func realPath(path string) (string, error) { return filepath.EvalSymlinks(absolute("", path)) }

// unshim asks a version manager which program one of its shims would run. It returns nothing
// if path is not a shim. The shim itself cannot run in the sandbox, because it needs the
// user's real home.
func (l *locator) unshim(ctx context.Context, path string) string {
	manager := managerOf(path)
	if manager == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	which := exec.CommandContext(ctx, manager, "which", filepath.Base(path))
	which.Dir, which.WaitDelay = l.managerFolder(), time.Second
	which.Env = os.Environ()
	if name := filepath.Base(manager); strings.HasSuffix(name, "env") {
		which.Env = append(which.Env, strings.ToUpper(name)+"_ROOT="+filepath.Dir(filepath.Dir(path)))
	}
	// The manager runs outside the sandbox, so it gets only those variables of the server's
	// that choose a version.
	for name, value := range l.spec.Env {
		if strings.HasSuffix(name, "_VERSION") {
			which.Env = append(which.Env, name+"="+value)
		}
	}
	out, err := which.Output()
	target := strings.TrimSpace(string(out))
	if err != nil || !filepath.IsAbs(target) || !executable(target) {
		return ""
	}
	return target
}

// managerFolder returns the folder in which to run a version manager. The manager reads
// settings there and runs outside the sandbox, so the folder is never one of a package's.
func (l *locator) managerFolder() string {
	if l.spec.Dir == "" || l.spec.ofPackage(l.spec.Dir) {
		return string(filepath.Separator)
	}
	return l.spec.Dir
}

// managerOf returns the version manager that a shim belongs to, or nothing if path is not a
// shim. The manager runs outside the sandbox, so only a shim in a folder on the user's own
// PATH counts. A server's files could imitate a shim anywhere else.
func managerOf(path string) string {
	dir := filepath.Dir(path)
	if !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(d string) bool { return filepath.Clean(d) == dir }) {
		return ""
	}
	if target, err := realPath(path); err == nil && filepath.Base(target) != filepath.Base(path) {
		switch filepath.Base(target) {
		case "mise", "rustup":
			return target
		case "volta-shim":
			return filepath.Join(filepath.Dir(target), "volta")
		}
	}
	if filepath.Base(dir) != "shims" {
		return ""
	}
	script := head(path)
	for _, name := range []string{"pyenv", "nodenv", "rbenv", "asdf"} {
		if !bytes.Contains(script, []byte(name)) {
			continue
		}
		if own := filepath.Join(filepath.Dir(dir), "bin", name); executable(own) {
			return own
		}
		manager, _ := exec.LookPath(name)
		return manager
	}
	return ""
}

func executable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// head returns the start of a regular file, or nothing.
func head(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data := make([]byte, 16<<10)
	n, _ := io.ReadFull(f, data)
	return data[:n]
}

// follow adds a program, and the interpreters that it needs in turn.
func (l *locator) follow(ctx context.Context, path string) error {
	if slices.Contains(l.programs, path) {
		return nil
	}
	l.programs = append(l.programs, path)
	if !l.spec.ofPackage(path) {
		l.followEnvironment(ctx, path)
	}
	if launcher(path) && path == l.path {
		l.followMentions(ctx, strings.Join(l.spec.Args, " "))
		if len(l.spec.Args) > 0 && l.spec.ArgPaths {
			l.followMentions(ctx, string(head(absolute(l.spec.Dir, l.spec.Args[0]))))
		}
	}
	script := string(head(path))
	for _, name := range interpreters(script) {
		if err := l.followInterpreter(ctx, path, name); err != nil {
			return err
		}
		if filepath.Base(name) != "env" && launcher(name) {
			l.followMentions(ctx, script)
		}
	}
	return nil
}

// followInterpreter adds a program that a script's #! line names. A package's script may name
// only a known runtime or another of the package's files. Any other program stays hidden,
// unless it is in the system's folders or in mounts.
func (l *locator) followInterpreter(ctx context.Context, script, name string) error {
	path, err := l.look(name, l.serverPath())
	switch {
	case errors.Is(err, ErrNotFound):
		return fmt.Errorf("%w: %q, the interpreter of %s", ErrNotFound, name, filepath.Base(script))
	case err != nil:
		return err
	case l.spec.ofPackage(script) && !l.spec.ofPackage(path) && !KnownRuntime(name) && !isUnder(l.spec.Mounts, path):
		return nil
	}
	if path, err = l.find(ctx, name, l.serverPath()); err != nil {
		return err
	}
	return l.follow(ctx, path)
}

var knownRuntime = text.LazyRegexp(`^((/usr(/local)?)?/bin/)?(node|npx|bun|deno|python[\d.]*|uv|uvx|ruby|java|dotnet|php|perl|sh|bash|cmd)(\.exe)?$`)

// KnownRuntime reports whether a package may ask to be run by this program of the host. The
// server can read its program's installation, so a free choice would let a package pick which
// of the user's folders it sees.
func KnownRuntime(program string) bool { return knownRuntime().MatchString(program) }

func (l *locator) serverPath() string {
	return joinPath(l.spec.Path, cmp.Or(l.spec.Env["PATH"], os.Getenv("PATH")))
}

// interpreters returns the program on a script's #! line and, if that is env,
// the one that env starts. Like the kernel, it takes a CR for part of a name.
func interpreters(script string) []string {
	line, _, _ := strings.Cut(script, "\n")
	line, marked := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !marked || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		for i, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && words[i] != "-u" {
				return []string{words[0], word}
			}
		}
	}
	return words[:1]
}

// launcher reports whether a program's job is to start others.
func launcher(path string) bool {
	return text.OneOf(filepath.Base(path), "sh bash dash zsh env nice timeout")
}

// followMentions adds the runtimes that are named in a shell command or script. Only a command
// entry may name a runtime by its path, because a package must not choose which of the user's
// folders it sees.
func (l *locator) followMentions(ctx context.Context, script string) {
	for word := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;&|()=", r) }) {
		name := filepath.Base(word)
		if text.OneOf(strings.TrimRight(name, "0123456789."), "node npm bun deno python uv ruby java") && (name == word || l.spec.ArgPaths) {
			// The script may never run the word, so it is no error if the program is missing.
			if path, err := l.find(ctx, word, l.serverPath()); err == nil {
				_ = l.follow(ctx, path)
			}
		}
	}
}

// followEnvironment adds the Python from which a program's virtual environment was made.
func (l *locator) followEnvironment(ctx context.Context, path string) {
	resolved, _ := realPath(path)
	for _, bin := range []string{filepath.Dir(path), filepath.Dir(resolved)} {
		for line := range strings.Lines(string(head(filepath.Join(bin, "..", "pyvenv.cfg")))) {
			key, base, _ := strings.Cut(line, "=")
			if base = strings.TrimSpace(base); strings.TrimSpace(key) != "home" || !filepath.IsAbs(base) {
				continue
			}
			for _, python := range []string{filepath.Join(bin, "python"), filepath.Join(base, "python3")} {
				if executable(python) {
					_ = l.follow(ctx, python)
				}
			}
		}
	}
}

// addPythonPlaces adds where a user's own Python server finds its packages: the
// project's environment, and those of pip install --user.
func (l *locator) addPythonPlaces(ctx context.Context) {
	for _, project := range l.projectFolders() {
		if python := filepath.Join(project, ".venv", "bin", "python"); project != "" && executable(python) {
			_ = l.follow(ctx, python)
			l.syncedProject = l.spec.confined() && filepath.Base(l.path) == "uv"
		}
	}
	home, err := os.UserHomeDir()
	if err != nil || !slices.ContainsFunc(l.programs, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "python") }) {
		return
	}
	if base := filepath.Join(home, ".local"); len(glob(base, "lib/python3*")) > 0 {
		l.userBase = base
	}
}

// projectFolders returns the working folder, and those that uv's --directory and --project name.
func (l *locator) projectFolders() []string {
	folders := []string{l.spec.Dir}
	for i, arg := range l.spec.Args {
		flag, folder, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(l.spec.Args) {
			folder = l.spec.Args[i+1]
		}
		if flag == "--directory" || flag == "--project" {
			folders = append(folders, absolute(l.spec.Dir, folder))
		}
	}
	return folders
}

// glob matches a pattern under dir, whose own name is taken literally.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
