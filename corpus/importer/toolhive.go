package importer

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
)

// toolHiveServers reads ToolHive's own, older format, in which servers is a table.
// Its newer format is a list of server.json documents, which savedReply finds.
func toolHiveServers(root *doc.Node) []registryServer {
	images, remotes := root.Get("servers").Fields(), root.Get("remote_servers").Fields()
	// VS Code's config has a table named servers too, but no images.
	if len(remotes) == 0 && !slices.ContainsFunc(images, func(n *doc.Node) bool { return n.Get("image") != nil }) {
		return nil
	}
	var servers []registryServer
	for _, n := range slices.Concat(images, remotes) {
		s := registryServer{Name: n.Key, Status: n.Get("status").Scalar(), Repository: repositoryAddress(n.Get("repository_url").Scalar())}
		transport := n.Get("transport").Scalar()
		if image := n.Get("image").Scalar(); image != "" {
			p := registryPackage{Type: launcher.OCI, Identifier: image, Env: toolHiveInputs(n.Get("env_vars"))}
			p.Transport = endpoint{Type: transport, URL: "http://localhost:" + cmp.Or(n.Get("target_port").Scalar(), "8080")}
			p.runAsToolHive(scalars(n.Get("args")))
			s.Packages = []registryPackage{p}
		} else if address := n.Get("url").Scalar(); address != "" {
			s.Remotes = []endpoint{{Type: remoteType(transport), URL: address, Headers: toolHiveInputs(n.Get("headers"))}}
		}
		servers = append(servers, s)
	}
	return servers
}

func toolHiveInputs(list *doc.Node) []input {
	var inputs []input
	for _, n := range list.Items() {
		inputs = append(inputs, input{
			Name: n.Get("name").Scalar(), Default: scalar(n.Get("default").Scalar()), Choices: scalars(n.Get("choices")),
			Required: isTrue(n.Get("required")), Secret: isTrue(n.Get("secret")),
		})
	}
	return inputs
}

// readToolHiveData applies what ToolHive adds to a server.json, under the name
// of each image or the URL of each remote.
func (s *registryServer) readToolHiveData(server gjson.Result) {
	for key, data := range server.Get(`_meta.io\.modelcontextprotocol\.registry/publisher-provided.io\.github\.stacklok`).Map() {
		if strings.EqualFold(data.Get("status").Str, "deprecated") {
			s.Status = cmp.Or(s.Status, "deprecated")
		}
		var args []scalar
		for _, arg := range data.Get("args").Array() {
			args = append(args, scalar(arg.String()))
		}
		if at := slices.IndexFunc(s.Packages, func(p registryPackage) bool { return p.Identifier == key }); at >= 0 {
			s.Packages[at].runAsToolHive(args)
		}
	}
}

// runAsToolHive adds what ToolHive supplies by convention and its catalogue leaves
// unsaid: the usual path of an HTTP server, and variables for its transport and port.
func (p *registryPackage) runAsToolHive(args []scalar) {
	if len(p.Arguments) == 0 {
		for _, arg := range args {
			p.Arguments = append(p.Arguments, fixed("", string(arg)))
		}
	}
	address, err := url.Parse(p.Transport.URL)
	if err != nil || !p.Transport.known() {
		return
	}
	if address.Path == "" {
		p.Transport.URL += map[string]string{streamableHTTP: "/mcp", "sse": "/sse"}[p.Transport.Type]
	}
	// The listing's own variables come later, so they win.
	p.Env = append([]input{fixed("MCP_TRANSPORT", p.Transport.Type), fixed("MCP_PORT", cmp.Or(address.Port(), "80"))}, p.Env...)
}
