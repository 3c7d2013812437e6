package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/tree"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// readRepository reads a folder's host configs or, if it has none, the catalogue that it holds.
func readRepository(dir string, l *listing) (*batch, error) {
	project, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := hostconfig.Find(tree.Disk{Root: root}, hostconfig.Importable)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(f *hostconfig.File) bool { return f.Servers }) {
		if b := readCatalogueFolder(root, l); b != nil {
			return b, nil
		}
		return nil, fmt.Errorf("%s has none of %s; name the config file itself", dir, strings.Join(hostconfig.ServerFiles(), ", "))
	}
	return convertHosts(files, project, l.options, func(path string) string { return filepath.Join(dir, path) })
}

func readConfig(name string, data []byte, o Options) (*batch, error) {
	location, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	f, project := hostconfig.Identify(location, data)
	b, err := convertHosts([]*hostconfig.File{f}, project, o, func(string) string { return name })
	if err == nil && len(b.entries)+len(b.skipped) == 0 && o.Search == "" {
		return nil, fmt.Errorf("%s lists no MCP servers; a host config has them under mcpServers, servers, mcp_servers or context_servers", name)
	}
	return b, err
}

// convertHosts makes entries from hosts' files. It fails on anything that it cannot
// understand, because going on would silently leave servers out. The function asGiven turns a
// file's Path into the name by which the user knows the file.
func convertHosts(files []*hostconfig.File, project string, o Options, asGiven func(path string) string) (*batch, error) {
	if !o.UpdatedSince.IsZero() {
		return nil, errors.New("a host config has no dates; --updated-since is for a registry")
	}
	servers := hostconfig.Servers(files, project)
	var problems []error
	for _, f := range files {
		for _, p := range f.Problems {
			problems = append(problems, &doc.Problem{File: asGiven(f.Path), Line: p.Line, Message: p.Message})
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	c := converter{project: project, variables: map[string]string{}, names: map[string]bool{}, seen: map[string]bool{}}
	for _, s := range servers {
		if !o.matches(s.Name) || o.enough(len(c.entries)) {
			continue
		}
		e := &entry{name: norm.NFC.String(text.Line(s.Name))}
		if err := c.convert(e, s); err != nil {
			c.skipped = append(c.skipped, Note{e.name, err.Error()})
		}
	}
	return &c.batch, nil
}

type converter struct {
	batch
	project string
	// variables maps each variable that replaces a secret to that secret, so that different
	// secrets get different variables.
	variables map[string]string
	names     map[string]bool
	// seen holds the name and fields of each entry so far, since several hosts often list the
	// same server.
	seen map[string]bool
}

// convert fills in the entry for a server and adds it. An error says why the server is skipped.
func (c *converter) convert(e *entry, s *hostconfig.Server) (err error) {
	image := takeImage(s)
	dropSecretDefaults(s)
	var hidden []string
	hide := func(own bool) secret.Replacer {
		return func(key, value string) string {
			variable := c.variable(s.Name, key, value, own)
			hidden = append(hidden, variable)
			return "${" + variable + "}"
		}
	}
	switch {
	case s.Disabled:
		err = errors.New("it is disabled in " + s.File.Path)
	case s.Command != "" && (s.URL == "" || s.Transport == ""):
		err = c.launched(e, s, image, hide)
	case s.URL != "":
		err = remote(e, s, hide(false))
	default:
		err = errors.New("it has neither a command nor a url")
	}
	if err != nil {
		return err
	}
	if s.Startup > 0 {
		e.setText("timeout", s.Startup.String())
	}
	same := fmt.Sprintf("%q %q", e.name, e.fields)
	if c.seen[same] {
		return nil
	}
	c.seen[same] = true
	if len(hidden) > 0 {
		slices.Sort(hidden)
		e.warn("a secret was left out; set " + strings.Join(slices.Compact(hidden), ", ") + " before scanning")
	}
	e.name, e.warnings = c.freeName(e.name, string(s.File.Host)), append(e.warnings, s.Notes...)
	e.comments = append([]string{"From " + s.File.Path}, e.warnings...)
	return c.admit(e)
}

// dropSecretDefaults turns ${TOKEN:-secret} into ${TOKEN}. The secret cannot be replaced by
// another variable there, because variables do not nest.
func dropSecretDefaults(s *hostconfig.Server) {
	drop := func(value *string, masked string) {
		for _, ref := range vars.Refs(*value) {
			if ref.Default != "" && !strings.Contains(masked, ":-"+ref.Default+"}") {
				*value = strings.ReplaceAll(*value, ":-"+ref.Default+"}", "}")
			}
		}
	}
	drop(&s.URL, secret.Text(s.URL, secret.Mask))
	for i, masked := range secret.Args(s.Command, s.Args, secret.Mask) {
		drop(&s.Args[i], masked)
	}
	for _, pairs := range [][]hostconfig.Pair{s.Env, s.Headers} {
		for i, pair := range pairs {
			drop(&pairs[i].Value, secret.Value(pair.Name, pair.Value, secret.Mask))
		}
	}
}

func (c *converter) freeName(name, host string) string {
	free := name
	for n := 1; c.names[free]; n++ {
		free = strings.Replace(fmt.Sprintf("%s (%s %d)", name, host, n), host+" 1)", host+")", 1)
	}
	c.names[free] = true
	return free
}

// variable returns the name of the variable that replaces a secret written in a config. A
// secret in the server's env (own is true) keeps its name. Any other gets a prefix. Without
// that, a header "Token" on a server named "github" would send the user's GITHUB_TOKEN to an
// address of the config's choosing.
func (c *converter) variable(server, key, value string, own bool) string {
	stem := vars.Name("mcp", server, key)
	name := stem
	if own && vars.ValidName(key) {
		name = key
	}
	for n := 1; cmp.Or(c.variables[name], value) != value; n++ {
		name = strings.TrimSuffix(fmt.Sprintf("%s_%d", stem, n), "_1")
	}
	c.variables[name] = value
	return name
}

func remote(e *entry, s *hostconfig.Server, hide secret.Replacer) error {
	if s.Transport != "" && s.Transport != "http" && s.Transport != "sse" {
		return fmt.Errorf("its transport is %s, and only stdio, HTTP and SSE can be surveyed", hostconfig.Shown(s.Transport))
	}
	address := secret.Text(s.URL, hide)
	headers := map[string]string{}
	for _, pair := range s.Headers {
		headers[pair.Name] = secret.Value(pair.Name, pair.Value, hide)
	}
	e.setText("url", address)
	if s.Transport == "sse" {
		e.setText("transport", "sse")
	}
	e.setTable("headers", headers)
	if names := variablesIn([]string{s.URL}, s.Headers); names != "" {
		e.warn("a scan sends your " + names + " to " + destination(address))
	}
	if host, _, _ := strings.Cut(destination(address), ":"); text.Loopback(host) {
		e.warn("it is on this machine; add allow_private = true to scan it")
	}
	return nil
}

func variablesIn(values []string, pairs []hostconfig.Pair) string {
	for _, pair := range pairs {
		values = append(values, pair.Value)
	}
	var names []string
	for _, value := range values {
		for _, ref := range vars.Refs(value) {
			names = append(names, ref.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// destination returns a URL's host as it is written. It does not use url.Parse, which refuses
// a host that holds a variable.
func destination(address string) string {
	_, rest, found := strings.Cut(address, "://")
	if !found || strings.HasPrefix(address, "$") {
		return address
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if strings.Contains(rest, ":-") {
		return address
	}
	return rest[strings.LastIndex(rest, "@")+1:]
}
