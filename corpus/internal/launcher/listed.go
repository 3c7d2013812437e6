package launcher

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Listed holds the usable parts of the arguments that a registry lists for a package's
// launcher, such as npx or docker. The other options are dropped, since no launcher is ever
// run and they could mount a folder or install from somewhere else.
type Listed struct {
	// Args belong to the server. Publishers often put a subcommand here.
	Args []string
	// Bin and Extras, as in "[cli]", come from a --package or --from that names the package itself.
	Bin, Extras string
	// With, Python and Module come from the options --with, --python and -m.
	With           []string
	Python, Module string
	// Env holds a container's NAME=value and NAME, and ContainerPort the port that it listens on.
	Env           []string
	ContainerPort string
}

// TakesValue reports whether the word after a launcher's option belongs to it.
func TakesValue(registry, flag string) bool {
	if strings.Contains(flag, "=") {
		return false
	}
	if registry == OCI {
		return containerValueFlag(flag)
	}
	return roleOf(registry, flag).takesValue()
}

// IsOption reports whether a word is one of the launcher's own flags. Any flag may be Docker's.
func IsOption(registry, word string) bool {
	flag, _, _ := strings.Cut(word, "=")
	return strings.HasPrefix(word, "-") && (registry == OCI || roleOf(registry, flag) != unknownFlag)
}

// ReadListed interprets the arguments that a registry lists for launching the package called
// name.
func ReadListed(registry, name string, words []string) Listed {
	var l Listed
	// binNext says that the next plain word names a program, and own says that this program
	// belongs to the listed package. started says that the launcher's own words have ended.
	var binNext, own, started bool
	isPackage := func(word string) bool {
		_, same := names(registry, word, name)
		return same
	}
	// Whatever stands before the package's name is the launcher's.
	packageAt := slices.IndexFunc(words, isPackage)
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, value, _ := strings.Cut(word, "=")
		switch {
		case started && (registry == OCI || word != "-y" && word != "--yes"):
			l.Args = append(l.Args, word)
		case word == "-m" && registry == PyPI && i+1 < len(words) && ValidModule(words[i+1]):
			i++
			l.Module, started = words[i], true
		case IsOption(registry, word):
			if TakesValue(registry, word) && i+1 < len(words) {
				i++
				value = words[i]
			}
			if registry == OCI {
				l.containerOption(flag, value)
			}
			switch role := roleOf(registry, flag); {
			case registry == OCI:
			case role == packageFlag:
				l.Extras, own = names(registry, value, name)
				binNext = true
			case role == withFlag:
				further, _ := requirements(value) // A path or an address is dropped.
				l.With = append(l.With, slices.DeleteFunc(further, isPackage)...)
			case role == pythonFlag:
				l.Python, _ = PythonVersion(value)
			}
		case word == "--", i < packageAt && registry != OCI:
		case strings.HasPrefix(word, "-") && (binNext || !hasValue(words[i:])):
			// An unknown flag with a value is the server's, as in "--transport stdio".
			// One without is more likely a launcher's, and could stop the server.
		case binNext:
			if started = true; own && ValidBin(word) {
				l.Bin = word
			}
		case text.OneOf(word, "npx uvx python python3 docker podman"), word == "run" && registry == OCI:
		default:
			started = true
			if extras, same := names(registry, word, name); same {
				l.Extras = extras
			} else {
				l.Args = append(l.Args, word)
			}
		}
	}
	return l
}

// hasValue reports whether the flag that words starts with is joined to a value or followed by one.
func hasValue(words []string) bool {
	return strings.Contains(words[0], "=") || len(words) > 1 && !strings.HasPrefix(words[1], "-")
}

func (l *Listed) containerOption(flag, value string) {
	switch flag {
	case "-e", "--env":
		l.Env = append(l.Env, value)
	case "-p", "--publish":
		port := strings.TrimSuffix(value[strings.LastIndex(value, ":")+1:], "/tcp")
		if l.ContainerPort == "" && strings.Trim(port, "0123456789") == "" {
			l.ContainerPort = port
		}
	}
}

// names reports whether spec is the package called name, at any version.
func names(registry, spec, name string) (extras string, same bool) {
	if registry == OCI {
		written, listed := Image(spec).Name, Image(name).Name
		return "", strings.HasSuffix("/"+listed, "/"+written) || strings.HasSuffix(written, "/"+listed)
	}
	p := Package{Registry: registry}
	if !p.readSpec(spec) {
		return "", false
	}
	bare, _, _ := strings.Cut(p.Name, "[")
	fold := strings.NewReplacer("_", "-", ".", "-")
	if !strings.EqualFold(fold.Replace(bare), fold.Replace(name)) {
		return "", false
	}
	return p.Name[len(bare):], true
}
