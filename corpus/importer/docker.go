package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// dockerServers reads Docker's catalogue, or the server.yaml of one server in it.
func dockerServers(root *doc.Node) []registryServer {
	isServer := func(n *doc.Node) bool {
		return cmp.Or(n.Get("image"), n.Get("remote"), n.Get("sseEndpoint")) != nil || n.Get("type").Scalar() == "poci"
	}
	if name := root.Get("name").Scalar(); name != "" && isServer(root) {
		return []registryServer{dockerServer{root}.named(name)}
	}
	var servers []registryServer
	if listed := root.Get("registry").Fields(); slices.ContainsFunc(listed, isServer) {
		for _, n := range listed {
			servers = append(servers, dockerServer{n}.named(n.Key))
		}
	}
	return servers
}

// A dockerServer is one server's table. The built catalogue keeps at the top
// what a server.yaml keeps under run and config, so both places are read.
type dockerServer struct{ *doc.Node }

func (d dockerServer) named(name string) registryServer {
	s := registryServer{Name: name}
	s.Repository = repositoryAddress(cmp.Or(d.Get("source", "upstream").Scalar(), d.Get("source", "project").Scalar(), d.Get("upstream").Scalar(), d.Get("source").Scalar()))
	if image := d.Get("image").Scalar(); image != "" {
		s.Packages = []registryPackage{d.image(image)}
	}
	if address := d.Get("remote", "url").Scalar(); address != "" {
		remote := endpoint{Type: remoteType(d.Get("remote", "transport_type").Scalar())}
		template := d.value("", address)
		remote.URL, remote.Variables = *template.Value, template.Variables
		for _, header := range d.Get("remote", "headers").Fields() {
			remote.Headers = append(remote.Headers, d.value(header.Key, header.Text))
		}
		s.Remotes = []endpoint{remote}
	} else if address := d.Get("sseEndpoint").Scalar(); address != "" {
		s.Remotes = []endpoint{{Type: "sse", URL: address}}
	}
	return s
}

func (d dockerServer) image(reference string) registryPackage {
	p := registryPackage{Type: launcher.OCI, Identifier: reference}
	for _, word := range cmp.Or(d.Get("run", "command"), d.Get("command")).Items() {
		// Leaving an argument out would make the flag before it take the next one.
		argument := d.value("", word.Text)
		argument.Required = true
		p.Arguments = append(p.Arguments, argument)
	}
	for _, variable := range d.Get("run", "env").Fields() {
		p.Env = append(p.Env, d.value(variable.Key, variable.Text))
	}
	for _, variable := range cmp.Or(d.Get("config", "env"), d.Get("env")).Items() {
		p.Env = append(p.Env, d.value(variable.Get("name").Scalar(), variable.Get("value").Scalar()))
	}
	for _, secret := range cmp.Or(d.Get("config", "secrets"), d.Get("secrets")).Items() {
		p.Env = append(p.Env, input{Name: secret.Get("env").Scalar(), Secret: true, Required: true})
	}
	return p
}

// dockerReference matches a setting, as in {{server.setting|filter}}, or a secret's variable, as in ${TOKEN}.
var dockerReference = text.LazyRegexp(`\{\{\s*[\w-]+\.([A-Za-z_][\w.-]*)([^{}]*)\}\}|\$\{([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]*)`)

// value rewrites Docker's references in a value as the registry's variables.
func (d dockerServer) value(name, written string) input {
	variables := map[string]input{}
	v := fixed(name, dockerReference().ReplaceAllStringFunc(written, func(reference string) string {
		parts := dockerReference().FindStringSubmatch(reference)
		setting, filters := parts[1], parts[2]
		if setting == "" {
			variables[parts[3]+parts[4]] = input{Secret: true, Required: true}
			return "{" + parts[3] + parts[4] + "}"
		}
		variables[setting] = d.setting(setting, filters)
		return "{" + setting + "}"
	}))
	// A value that refers to settings is required only if one of those settings is.
	v.Variables, v.Required = variables, len(variables) == 0 && written != ""
	return v
}

// setting looks up a dotted path in the JSON Schema of the server's settings.
func (d dockerServer) setting(path, filters string) input {
	schema := d.Get("config", "parameters")
	if schemas := d.Get("config").Items(); len(schemas) > 0 {
		schema = schemas[0]
	}
	var v input
	for name := range strings.SplitSeq(path, ".") {
		v.Required = slices.Contains(scalars(schema.Get("required")), scalar(name))
		schema = schema.Get("properties", name)
	}
	v.Default, v.Choices = scalar(schema.Get("default").Scalar()), scalars(schema.Get("enum"))
	switch kind := schema.Get("type").Scalar(); {
	case strings.Contains(filters, "volume"):
		v.Format = "filepath"
	case kind == "integer":
		v.Format = "number"
	default:
		v.Format = kind
	}
	return v
}
