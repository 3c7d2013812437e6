package launcher

import (
	"slices"
	"strings"
)

// Listed is what can be kept of the words that a registry lists for a package's
// launcher. The launcher's own options are dropped, since none is ever run and
// they could mount a folder or install something else.
type Listed struct {
	// Args belong to the server. Publishers often put a subcommand here.
	Args []string
	// Bin and Extras, as in "[cli]", come from a --package or --from that names the package itself.
	Bin, Extras string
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

// ReadListed sorts the words that a registry lists for launching the package called name.
func ReadListed(registry, name string, words []string) Listed {
	var l Listed
	// binNext says that the next plain word names a program, and own that it is the package's.
	var binNext, own, started bool
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, value, _ := strings.Cut(word, "=")
		switch {
		case started && (registry == OCI || word != "-y" && word != "--yes"):
			l.Args = append(l.Args, word)
		case strings.HasPrefix(word, "-"):
			if TakesValue(registry, word) && i+1 < len(words) {
				i++
				value = words[i]
			}
			if registry == OCI {
				l.containerOption(flag, value)
			} else if roleOf(registry, flag) == packageFlag {
				l.Extras, own = names(registry, value, name)
				binNext = true
			}
		case binNext:
			if started = true; own && ValidBin(word) {
				l.Bin = word
			}
		case slices.Contains(strings.Fields("npx uvx docker podman"), word), word == "run" && registry == OCI:
		default:
			started = true
			if extras, isPackage := names(registry, word, name); isPackage {
				l.Extras = extras
			} else {
				l.Args = append(l.Args, word)
			}
		}
	}
	return l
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
