// Package launcher recognises commands that download a package and run it, such
// as npx and uvx, and says which package that is.
package launcher

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// The registries that packages come from.
const (
	NPM  = "npm"
	PyPI = "pypi"
)

// Package is what a launcher would run.
type Package struct {
	Registry string
	// Name may end in a PyPI package's extras, as in "name[cli]".
	Name string
	// Version is an exact version, a range or a tag, and empty if none was given.
	Version string
	// Bin is the program to run, if the command picks one.
	Bin  string
	Args []string
	// With holds the further requirements of uvx's --with, and Python the version that --python asks for.
	With   []string
	Python string
	// Address is what the launcher was given in place of a name, such as a Git URL.
	Address string
}

// Pinned reports whether the package can resolve to one release only.
func (p Package) Pinned() bool {
	switch {
	case p.Registry == OCI:
		return strings.ContainsAny(p.Version, "0123456789")
	case p.Address != "" && len(p.Version) >= 7 && strings.Trim(p.Version, "0123456789abcdef") == "":
		return true
	}
	return Exact(p.Registry, p.Version)
}

// Parse returns the package that a command would download and run. It returns the zero Package
// if the command is not a launcher, or runs something that is already on disk. An error says
// why an install from the registry cannot replace the command, and the Package then holds as
// much as could be read.
func Parse(argv []string) (Package, error) {
	argv = unwrap(argv)
	if len(argv) == 0 {
		return Package{}, nil
	}
	// The name is compared in lower case, because macOS and Windows ignore case when they look
	// for a program.
	words := append([]string{strings.ToLower(Program(argv[0]))}, argv[1:]...)
	for _, form := range []struct{ words, registry string }{
		{"npx", NPM}, {"pnpx", NPM}, {"bunx", NPM}, {"npm exec", NPM}, {"npm x", NPM}, {"pnpm dlx", NPM}, {"yarn dlx", NPM}, {"bun x", NPM},
		{"uvx", PyPI}, {"uv tool run", PyPI}, {"pipx run", PyPI},
	} {
		prefix := strings.Fields(form.words)
		if len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix) {
			return parseArgs(form.registry, words[len(prefix):], prefix[0] == "npm")
		}
	}
	return Package{}, nil
}

// Split divides a command line into words as a shell would, except that "#" starts
// no comment and a backslash is kept, since it is most often a Windows separator.
func Split(line string) ([]string, error) {
	words, err := shlex.Split(strings.NewReplacer(`\`, "\x01", "#", "\x02").Replace(line))
	for i := range words {
		words[i] = strings.NewReplacer("\x01", `\`, "\x02", "#").Replace(words[i])
	}
	return words, err
}

// Program returns a command's name without its folder or Windows extension.
func Program(command string) string {
	name := path.Base(strings.ReplaceAll(command, `\`, "/"))
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat", ".ps1"}, strings.ToLower(ext)) {
		return strings.ToLower(strings.TrimSuffix(name, ext))
	}
	return name
}

// Script returns the first argument that names a source file, or "".
func Script(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "\n=(") && !strings.Contains(arg, "://") &&
			slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".php", ".sh", ".jar", ".go", ".dll"}, path.Ext(arg)) {
			return arg
		}
	}
	return ""
}

// unwrap drops the "cmd /c" that Windows configs put in front of npx.
func unwrap(argv []string) []string {
	if len(argv) < 3 || !strings.EqualFold(Program(argv[0]), "cmd") {
		return argv
	}
	at := slices.IndexFunc(argv, func(arg string) bool { return strings.EqualFold(arg, "/c") })
	if at < 0 {
		return argv
	}
	rest := argv[at+1:]
	if len(rest) == 1 && !strings.ContainsAny(rest[0], `"&|<>^`) {
		return strings.Fields(rest[0])
	}
	return rest
}

// A flagRole says what one of a launcher's flags does.
type flagRole int

const (
	unknownFlag   flagRole = iota
	harmlessFlag           // changes nothing about what runs
	harmlessValue          // likewise, and takes a value
	packageFlag
	withFlag
	pythonFlag
	localFlag   // forbids the download
	sourceValue // changes what is installed, and takes a value
)

func (r flagRole) takesValue() bool { return r != unknownFlag && r != harmlessFlag && r != localFlag }

func roleOf(registry, flag string) flagRole {
	in := func(list string) bool { return text.OneOf(flag, list) }
	switch npm := registry == NPM; {
	case in("-y --yes -q --quiet --silent -s --bun --prefer-online --prefer-offline --ignore-scripts --ignore-existing --no-update-notifier " +
		"--isolated -n --no-cache --refresh --no-progress --native-tls -U --upgrade -v --verbose"):
		return harmlessFlag
	case npm && in("-p --package"), !npm && in("--from --spec"):
		return packageFlag
	case !npm && in("-w --with"):
		return withFlag
	case !npm && in("-p --python"):
		return pythonFlag
	case in("--loglevel --cache --cache-dir --color --link-mode --refresh-package --python"):
		return harmlessValue
	case in("--no --no-install --offline"):
		return localFlag
	case in("--registry --userconfig --prefix --node-options -c --call -w --with --with-editable --with-requirements -i --index --index-url " +
		"--default-index --extra-index-url -f --find-links --env-file --directory --constraints --prerelease --pip-args"):
		return sourceValue
	}
	return unknownFlag
}

func parseArgs(registry string, args []string, dropDashes bool) (Package, error) {
	var specs []string
	var refusal error
	p := Package{Registry: registry}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; flag == "--" {
			break
		}
		role := roleOf(registry, flag)
		if !joined && len(args) > 0 && role.takesValue() {
			value, args = args[0], args[1:]
		}
		switch role {
		case packageFlag:
			specs = append(specs, value)
		case withFlag:
			further, ok := requirements(value)
			if p.With = append(p.With, further...); !ok {
				refusal = errors.New("the launcher's option --with is given something other than a package's name and version")
			}
		case pythonFlag:
			// An interpreter's path holds for one machine only, so it is ignored.
			p.Python, _ = PythonVersion(value)
		case localFlag:
			return Package{}, nil
		case sourceValue, unknownFlag:
			refusal = fmt.Errorf("the launcher's option %s may change what is installed", text.Clip(text.Line(flag), 30))
		}
	}
	if len(args) == 0 {
		return Package{Registry: registry}, errors.New("the launcher is given no program to run")
	}
	p.Args = args[1:]
	if dropDashes && len(p.Args) > 0 && p.Args[0] == "--" {
		p.Args = p.Args[1:]
	}
	spec := args[0]
	if len(specs) > 0 {
		spec, p.Bin = specs[0], args[0]
	}
	switch {
	case localPath().MatchString(spec):
		return Package{}, nil
	case !p.readSpec(spec):
		p.Address = spec
		return p, errors.New("the launcher is given something other than a package's name and version, such as a Git address or a variable")
	case len(specs) > 1:
		return p, errors.New("the launcher installs several packages")
	case p.Bin != "" && !ValidBin(p.Bin):
		return p, errors.New("the launcher's program is not a plain name")
	}
	return p, refusal
}

func (p *Package) readSpec(spec string) bool {
	pattern := npmSpec()
	if p.Registry == PyPI {
		pattern, spec = pypiSpec(), strings.ReplaceAll(spec, " ", "")
	}
	m := pattern.FindStringSubmatch(spec)
	if m == nil || !ValidName(p.Registry, m[1]) {
		return false
	}
	p.Name, p.Version = m[1], strings.TrimPrefix(m[2], "@")
	if exact := strings.TrimLeft(p.Version, "="); Exact(p.Registry, exact) {
		p.Version = exact
	}
	return true
}

// ValidName reports whether name can only be taken for a package in the
// registry, and never for a flag, a path, an archive or an address.
func ValidName(registry, name string) bool {
	pattern := npmName()
	if registry == PyPI {
		pattern = pypiName()
	}
	return len(name) <= 214 && pattern.MatchString(name) && !localPath().MatchString(name)
}

// Exact reports whether version names one release in the registry's notation.
func Exact(registry, version string) bool {
	pattern := npmVersion()
	if registry == PyPI {
		pattern = pypiVersion()
	}
	return len(version) <= 128 && pattern.MatchString(version) && !localPath().MatchString(version)
}

// ValidBin reports whether name is a plain program name, without a folder.
func ValidBin(name string) bool { return programName().MatchString(name) }

var (
	npmName     = text.LazyRegexp(`^(?:@[A-Za-z0-9][\w.-]*/\w|[A-Za-z0-9])[\w.-]*$`)
	npmVersion  = text.LazyRegexp(`^v?\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$`)
	npmSpec     = text.LazyRegexp(`^(@?[^@]+)(@[\w^~<>=*][\w.^~<>=*|+ -]*)?$`)
	pypiName    = text.LazyRegexp(`^[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?(?:\[\w[\w,.-]*\])?$`)
	pypiVersion = text.LazyRegexp(`^v?(?:\d+!)?\d+(?:\.\d+)*(?:[._-]?(?:a|b|c|rc|alpha|beta|pre|preview|post|rev|dev)[._-]?\d*)*(?:\+[0-9A-Za-z.]+)?$`)
	pypiSpec    = text.LazyRegexp(`^([^@=<>~!]+)(@latest|@v?\d[\w.!+-]*|[=<>~!][\w.=<>~!*,+-]+)?$`)
	programName = text.LazyRegexp(`^\w[\w.-]*$`)
	localPath   = text.LazyRegexp(`^(?:[./~\\]|file:|[A-Za-z]:[\\/])|^[^:]*\.(?i:tgz|tar|tar\.gz|whl|zip)$`)
)
