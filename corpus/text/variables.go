package text

import (
	"slices"
	"strings"
)

// SteersRuntime reports whether an environment variable changes how a loader, a shell, an
// interpreter or a wrapper behaves. Such a variable must never be set just because an
// untrusted server or registry listing asks for it.
func SteersRuntime(name string) bool {
	name = strings.ToUpper(name)
	startsWithAny := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	first, _, _ := strings.Cut(name, "_")
	last := name[strings.LastIndexByte(name, '_')+1:]
	switch {
	case OneOf(first, "LD DYLD"), startsWithAny("MCPSURVEY NPM_CONFIG_"),
		OneOf(name, "PATH HOME USER USERNAME HOSTNAME PWD SHELL ENV IFS TMPDIR TMP TEMP LANG TZ CLASSPATH"):
		return true
	case OneOf(last, "TOKEN SECRET PASSWORD"), strings.HasSuffix(name, "_API_KEY"):
		return false
	}
	return OneOf(first, "NODE NPM BUN DENO ELECTRON UV PIP VIRTUAL CONDA JAVA JDK DOTNET COMPLUS CORECLR GEM BUNDLE LUA BASH GIT SSH SUDO "+
		"SSL OPENSSL CURL REQUESTS XDG DBUS LC GLIBC GCONV MALLOC DOCKER CONTAINER CONTAINERS") ||
		startsWithAny("PYTHON PERL RUBY") ||
		OneOf(last, "PROXY OPTIONS OPTS PRELOAD ASKPASS COMMAND CMD SHELL") || strings.HasSuffix(name, "LIBRARY_PATH")
}
