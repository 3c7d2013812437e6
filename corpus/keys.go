package corpus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
)

const sourceList = "npm, pypi, go, mcpb, oci, command, url or manifest"

// A draft is an entry as written: variables are unexpanded and paths relative.
type draft struct {
	Entry
	// words holds the command if it was written as a list, which needs no splitting.
	words   []string
	embargo *facts.Embargo
	// imageTag and imageDigest were written as part of an image's name.
	imageTag, imageDigest string
	// launcherPython is the version that a uvx command asked for.
	launcherPython string
	// typedVariables names the variables whose values were given on a command line.
	typedVariables []string
	// broken says that a value was rejected. Checks that compare values are then skipped,
	// since their errors would mislead.
	broken bool
}

// A scope says which entries a key applies to. Its value is the phrase that error messages use
// for them.
type scope string

const (
	anyEntry  scope = ""
	source    scope = "source"
	packages  scope = "an npm, pypi, go, mcpb or oci entry"
	released  scope = "an npm, pypi, go or oci entry"
	programs  scope = "an npm or pypi entry"
	python    scope = "a pypi entry"
	pinned    scope = "an mcpb or oci entry"
	launched  scope = "a server that is launched, from a package or a command"
	onHost    scope = "a server that is launched, and not from an image"
	reachable scope = "an entry with a url"
)

func (s scope) fits(d *draft) bool {
	switch s {
	case packages:
		return d.Kind.IsPackage()
	case released:
		return d.Kind.IsPackage() && d.Kind != MCPB
	case programs:
		return d.Kind == NPM || d.Kind == PyPI
	case python:
		return d.Kind == PyPI
	case pinned:
		return d.Kind == MCPB || d.Kind == OCI
	case onHost:
		return launched.fits(d) && d.Kind != OCI
	case launched:
		return d.Kind != Remote && d.Kind != Manifest
	case reachable:
		return d.URL != ""
	}
	return true
}

type key struct {
	name  string
	scope scope
	set   func(d *draft, v value)
}

var keys = []key{
	{"name", anyEntry, func(d *draft, v value) { d.Name = v.label() }},
	{"npm", source, func(d *draft, v value) { d.Package = v.packageName(launcher.NPM) }},
	{"pypi", source, func(d *draft, v value) { d.Package = v.packageName(launcher.PyPI) }},
	{"go", source, func(d *draft, v value) { d.Package = v.goPackage() }},
	{"mcpb", source, func(d *draft, v value) { d.Bundle = v.path() }},
	{"oci", source, func(d *draft, v value) { v.image(d) }},
	{"command", source, func(d *draft, v value) { d.Command, d.words = v.command() }},
	{"url", source, func(d *draft, v value) { d.URL = v.path() }},
	{"manifest", source, func(d *draft, v value) { d.Manifest = v.path() }},
	{"version", packages, func(d *draft, v value) { d.Versions = []string{v.version(d.Kind)} }},
	{"versions", released, func(d *draft, v value) { d.Versions = v.versions(d.Kind) }},
	{"last_versions", released, func(d *draft, v value) { d.LastVersions = v.count() }},
	{"sha256", pinned, func(d *draft, v value) { d.SHA256 = v.sha256() }},
	{"bin", programs, func(d *draft, v value) { d.Bin = v.bin() }},
	{"with", python, func(d *draft, v value) { d.With = distinct(v.list(value.requirement)) }},
	{"python", python, func(d *draft, v value) { d.Python = v.pythonVersion() }},
	{"module", python, func(d *draft, v value) { d.Module = v.module() }},
	{"args", launched, func(d *draft, v value) { d.Args = v.args() }},
	{"cwd", onHost, func(d *draft, v value) { d.Cwd = v.path() }},
	{"env", launched, func(d *draft, v value) { d.Env = v.env(d.Env) }},
	{"mounts", launched, func(d *draft, v value) { d.Mounts = v.list(value.path) }},
	{"wrapper", onHost, func(d *draft, v value) { d.Wrapper = v.args() }},
	{"examples", launched, func(d *draft, v value) { d.Examples = v.examples() }},
	{"headers", reachable, func(d *draft, v value) { d.Headers = v.headers(d.Headers) }},
	{"transport", reachable, func(d *draft, v value) { d.Transport = v.transport() }},
	{"tags", anyEntry, func(d *draft, v value) { d.Tags = distinct(v.list(value.label)) }},
	{"vendor", anyEntry, func(d *draft, v value) { d.Vendor = strings.TrimSpace(v.label()) }},
	{"repository", anyEntry, func(d *draft, v value) { d.Repository = v.repository() }},
	{"network", anyEntry, func(d *draft, v value) { d.Network = v.boolean() }},
	{"sandbox", anyEntry, func(d *draft, v value) { d.Sandbox = v.choice("auto", "require", "off") }},
	{"placeholders", anyEntry, func(d *draft, v value) { d.NoPlaceholders = !v.boolean() }},
	{"allow_private", anyEntry, func(d *draft, v value) { d.AllowPrivate = v.boolean() }},
	{"timeout", anyEntry, func(d *draft, v value) { d.Timeout = v.duration() }},
	{"install_timeout", anyEntry, func(d *draft, v value) { d.InstallTimeout = v.duration() }},
	{"max_message", anyEntry, func(d *draft, v value) { d.Limits.MessageBytes = v.size() }},
	{"max_bytes", anyEntry, func(d *draft, v value) { d.Limits.ServerBytes = v.size() }},
	{"max_tools", anyEntry, func(d *draft, v value) { d.Limits.Tools = v.count() }},
	{"max_depth", anyEntry, func(d *draft, v value) { d.Limits.Depth = v.count() }},
	{"max_processes", anyEntry, func(d *draft, v value) { d.Limits.Processes = v.count() }},
	{"max_memory", anyEntry, func(d *draft, v value) { d.Limits.MemoryBytes = v.size() }},
	{"max_scratch", anyEntry, func(d *draft, v value) { d.Limits.ScratchBytes = v.size() }},
	{"max_install", anyEntry, func(d *draft, v value) { d.Limits.InstallBytes = v.size() }},
	{"embargo", anyEntry, func(d *draft, v value) { d.embargo = v.embargo() }},
	{"correction", anyEntry, func(*draft, value) {}},
}

func findKey(name string) (key, bool) {
	if at := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); at >= 0 {
		return keys[at], true
	}
	return key{}, false
}

// set applies one field to a draft, and reports whether the field was valid.
func (l *loader) set(d *draft, field *doc.Node) bool {
	before := len(l.problems)
	k, known := findKey(field.Key)
	switch elsewhere := foreignKey(field.Key); {
	case known:
		k.set(d, value{field, l})
	case elsewhere != "":
		l.fail(field, "unknown key; %s", elsewhere)
	default:
		l.unknownKey(field, convertAll(keys, func(k key) string { return k.name }))
	}
	return len(l.problems) == before
}

// foreignKey returns advice for a key that people copy from other programs' configs, or "" for
// any other key.
func foreignKey(name string) string {
	switch name {
	case "package", "npx", "uvx", "pip":
		return "name a package with npm or pypi"
	case "image", "docker":
		return "name an image with oci"
	case "type":
		return `the kind of entry follows from its keys, and transport = "sse" forces the old transport`
	case "cmd":
		return "did you mean command?"
	case "environment", "arguments":
		return "the keys are env and args"
	case "enabled", "disabled":
		return "comment the entry out, or select entries with tags"
	}
	return ""
}

// draft merges a server's table with the defaults that fit its kind.
func (l *loader) draft(table *doc.Node) *draft {
	d := &draft{}
	sources := l.sourceFields(table)
	if len(sources) == 0 {
		sources = l.sourceFields(l.defaults)
	}
	for _, field := range sources {
		d.broken = !l.set(d, field) || d.broken
	}
	d.Kind = l.kindOf(table, sources)
	ownVersion := l.checkOneVersionKey(table) || d.Kind == MCPB || d.imageTag != "" || d.imageDigest != ""
	for _, field := range l.defaults.Fields() {
		k, _ := findKey(field.Key)
		// A package starts in its temporary home folder, so a cwd in [defaults] does not apply
		// to it.
		skip := k.scope == source || ownVersion && isVersionKey(k.name) || k.name == "cwd" && d.Kind != Command
		if !skip && k.scope.fits(d) {
			l.set(d, field)
		}
	}
	for _, field := range table.Fields() {
		switch k, known := findKey(field.Key); {
		case k.scope == source:
		case k.name == "transport" && field.Text == "stdio" && d.URL == "":
		case d.Kind != "" && !d.broken && !k.scope.fits(d):
			l.fail(field, "applies only to %s; remove it", k.scope)
		case !l.set(d, field) && known && k.scope != anyEntry:
			d.broken = true
		}
	}
	return d
}

func (l *loader) sourceFields(table *doc.Node) []*doc.Node {
	return slices.DeleteFunc(slices.Clone(table.Fields()), func(field *doc.Node) bool {
		k, _ := findKey(field.Key)
		return k.scope != source
	})
}

func (l *loader) kindOf(table *doc.Node, sources []*doc.Node) Kind {
	var main, url *doc.Node
	for _, field := range sources {
		switch {
		case field.Key == "url":
			url = field
		case main != nil:
			l.fail(field, "cannot stand beside %s; keep one of the two", main.Key)
			return ""
		default:
			main = field
		}
	}
	switch {
	case len(sources) == 0:
		l.fail(table, "nothing says where its tools come from; add one of %s", sourceList)
		return ""
	case url != nil && main != nil && main.Key == "manifest":
		l.fail(url, "cannot stand beside manifest; keep one of the two")
		return ""
	}
	return Kind(cmp.Or(main, url).Key)
}

func isVersionKey(name string) bool {
	return name == "version" || name == "versions" || name == "last_versions"
}

// checkOneVersionKey records a problem if the table has more than one key for versions, and
// reports whether it has any.
func (l *loader) checkOneVersionKey(table *doc.Node) bool {
	var seen []string
	for _, field := range table.Fields() {
		if isVersionKey(field.Key) {
			if len(seen) > 0 {
				l.fail(field, "cannot stand beside %s; keep one", strings.Join(seen, " and "))
			}
			seen = append(seen, field.Key)
		}
	}
	return len(seen) > 0
}

// distinct drops repeats and keeps the order.
func distinct(list []string) []string {
	var out []string
	seen := map[string]bool{}
	for _, s := range list {
		if !seen[s] {
			seen[s] = true
			out = append(out, s)
		}
	}
	return out
}
