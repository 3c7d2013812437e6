package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const bundleType = "mcpb"

// A registryPackage is one of the packages in a server.json.
type registryPackage struct {
	Type       string `json:"registryType"`
	BaseURL    string `json:"registryBaseUrl"`
	Identifier string `json:"identifier"`
	Version    string `json:"version"`
	SHA256     string `json:"fileSha256"`
	// Launcher is never run. It is used only to recognise a "python -m MODULE" command.
	Launcher  string   `json:"runtimeHint"`
	Transport endpoint `json:"transport"`
	Runtime   []input  `json:"runtimeArguments"`
	Arguments []input  `json:"packageArguments"`
	Env       []input  `json:"environmentVariables"`
}

func (p registryPackage) fill(e *entry) error {
	f := filler{transport: cmp.Or(p.Transport.Type, "stdio")}
	listener, err := p.listener()
	if err != nil {
		return err
	}
	f.port, f.host = listener.portInput, listener.hostInput
	var words []string
	for _, a := range p.Runtime {
		// A launcher's switches are usually listed with only a name, and are not marked as
		// required.
		if a.isNamed() && !a.givesValue() && !launcher.TakesValue(p.Type, a.Name) && (a.isBareFlag() || launcher.IsOption(p.Type, a.Name)) {
			words = append(words, a.Name)
		} else {
			words = append(words, f.words(a)...)
		}
	}
	line := launcher.ReadListed(p.Type, p.Identifier, words)
	args := p.args(f, line.Args)
	// The module may be listed after the program "python", or after a launcher of that name.
	if module, rest := launcher.Module(cmp.Or(line.Bin, p.Launcher), args); module != "" && p.Type == launcher.PyPI {
		line.Bin, line.Module, args = "", module, rest
	}

	switch p.Type {
	case launcher.NPM, launcher.PyPI:
		err = p.fillLibrary(e, line)
	case launcher.OCI:
		err = p.fillImage(e)
	case bundleType:
		err = p.fillBundle(e)
	default:
		err = fmt.Errorf("its package is of type %q, and only npm, pypi, oci and mcpb can be installed", text.Clip(p.Type, 20))
	}
	if err != nil {
		return err
	}
	e.setList("args", args)
	e.setTable("env", p.env(e, f, line.Env))
	if listener.port == "" {
		return nil
	}
	// The sandbox does not map ports as Docker does, so the server is reached on the port
	// inside its image.
	port := cmp.Or(line.ContainerPort, listener.port)
	if port == portMark && !slices.ContainsFunc(slices.Concat(p.Env, p.Arguments, p.Runtime), f.mentionsPort) {
		return errors.New("its package does not say how to set its port")
	}
	e.setText("url", "http://127.0.0.1:"+port+"/"+vars.Escape(listener.path))
	p.Transport.fillHTTP(e)
	return nil
}

func (p registryPackage) fillLibrary(e *entry, line launcher.Listed) error {
	public := []string{"", "https://registry.npmjs.org"}
	if p.Type == launcher.PyPI {
		public = []string{"", "https://pypi.org", "https://pypi.org/simple"}
	}
	version := p.Version
	if version == "" || strings.EqualFold(version, "latest") {
		version = "latest"
	}
	switch {
	case !slices.Contains(public, strings.TrimRight(p.BaseURL, "/")):
		// A package of the same name in the public registry could belong to anyone.
		return errors.New("its package is in a registry of its own")
	case !launcher.ValidName(p.Type, p.Identifier) || strings.Contains(p.Identifier, "["):
		return errors.New("its package's name is not a plain one")
	case version != "latest" && !launcher.Exact(p.Type, version):
		return errors.New("its package has no exact version")
	}
	e.setText(p.Type, p.Identifier+line.Extras)
	e.setText("version", version)
	e.setText("bin", line.Bin)
	e.setList("with", line.With)
	e.setText("python", line.Python)
	e.setText("module", line.Module)
	return nil
}

// fillImage takes the registry and the tag from the identifier or, in older
// listings, from fields of their own. The loader checks their spelling.
func (p registryPackage) fillImage(e *entry) error {
	image := launcher.Image(p.Identifier)
	if image.Name == "" || strings.ContainsAny(p.Identifier+p.Version, "$ ") {
		return errors.New("its image's name is not a plain one")
	}
	if base, err := url.Parse(p.BaseURL); p.BaseURL != "" && (err != nil || base.Host == "") {
		return errors.New("its image's registry is not a plain address")
	} else if base.Host != "" && !strings.HasPrefix(image.Name, base.Host+"/") {
		image.Name = base.Host + "/" + image.Name
	}
	e.setText(launcher.OCI, image.Name)
	e.setText("version", cmp.Or(image.Version, p.Version, "latest"))
	return nil
}

func (p registryPackage) fillBundle(e *entry) error {
	// Anything else would be read as a path on this machine.
	if u, err := url.Parse(p.Identifier); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
		return errors.New("its bundle is not at a plain web address")
	}
	if p.SHA256 == "" {
		return errors.New("its bundle has no fileSha256 to check the download against")
	}
	e.setText(bundleType, vars.Escape(p.Identifier))
	e.setText("sha256", p.SHA256)
	return nil
}

// args returns the server's arguments. Any that the listing puts among the launcher's
// arguments, such as a subcommand, come first, unless the server's own list already starts
// with them.
func (p registryPackage) args(f filler, fromLauncher []string) []string {
	var args []string
	for _, a := range p.Arguments {
		args = append(args, f.words(a)...)
	}
	if len(args) < len(fromLauncher) || !slices.Equal(args[:len(fromLauncher)], fromLauncher) {
		args = slices.Concat(fromLauncher, args)
	}
	return vars.EscapeAll(args)
}

// env returns the listed variables together with those that a container's -e options set.
func (p registryPackage) env(e *entry, f filler, fromLauncher []string) map[string]string {
	var inputs []input
	for _, pair := range fromLauncher {
		name, value, given := strings.Cut(pair, "=")
		listed := slices.ContainsFunc(p.Env, func(v input) bool { return v.Name == name })
		if given {
			inputs = append(inputs, fixed(name, value))
		} else if !listed {
			inputs = append(inputs, input{Name: name, Required: true})
		}
	}
	env := map[string]string{}
	for _, v := range append(inputs, p.Env...) {
		value, needed := f.value(v, v.Name)
		if v.Value != nil && *v.Value == portMark && f.port != "" {
			value = portMark
		}
		switch {
		case !needed:
		case vars.ValidName(v.Name) && !text.SteersRuntime(v.Name):
			env[v.Name] = vars.Escape(value)
		case v.Required:
			e.warn("it requires " + text.Clip(v.Name, 60) + ", which was left out as it is no plain name or could steer the runtime")
		}
	}
	return env
}

// A listener is where a package serves HTTP. It is zero for one that uses stdio.
type listener struct {
	// port is a number, or portMark if the input named portInput sets it.
	port, portInput string
	// hostInput names the input that sets the host, if the URL has one.
	hostInput string
	path      string
}

func (p registryPackage) listener() (listener, error) {
	if p.Transport.Type == "" || p.Transport.Type == "stdio" {
		return listener{}, nil
	}
	rest, isHTTP := strings.CutPrefix(p.Transport.URL, "http://")
	hostPort, path, _ := strings.Cut(rest, "/")
	host, port, _ := strings.Cut(hostPort, ":")
	l := listener{port: cmp.Or(port, "80"), hostInput: variableIn(host), path: templateName().ReplaceAllStringFunc(path, p.suggestedValue)}
	isLocal := l.hostInput != "" || slices.Contains([]string{"localhost", "127.0.0.1", "0.0.0.0"}, host)
	if !isHTTP || !p.Transport.known() || !isLocal || strings.ContainsAny(l.path, "{}") {
		return listener{}, errors.New("its package uses neither stdio nor HTTP at a plain local address")
	}
	if l.portInput = variableIn(port); l.portInput != "" {
		l.port = portMark
	} else if strings.Trim(port, "0123456789") != "" {
		return listener{}, errors.New("its package's port is not a number")
	}
	return l, nil
}

// variableIn returns the name in "{name}", and "" for any other text.
func variableIn(part string) string {
	if !strings.HasPrefix(part, "{") || !strings.HasSuffix(part, "}") {
		return ""
	}
	return part[1 : len(part)-1]
}

// suggestedValue returns the publisher's value for a {name} in the URL's path, or else the text as it is.
func (p registryPackage) suggestedValue(written string) string {
	for _, v := range slices.Concat(p.Env, p.Arguments) {
		if v.answersTo(variableIn(written), v.Name) && v.givesValue() {
			value, _ := filler{}.value(v, v.Name)
			return strings.TrimPrefix(value, "/")
		}
	}
	return written
}
