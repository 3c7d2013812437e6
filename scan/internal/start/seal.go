package start

import (
	_ "embed"
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/standin"
)

// trustFolder, in the server's home, holds the stand-in's certificate and pythonStartup.
const (
	trustFolder   = ".stand-in"
	authorityFile = trustFolder + "/authority.pem"
)

//go:embed sitecustomize.py
var pythonStartup []byte

// A Seal gives the scanner access to a sealed sandbox's home folder and network. Its Interior
// is set once the server has been started.
type Seal struct {
	sandbox.Interior
	stopStandIn func()
}

// NewSeal changes spec so that the server starts sealed in, with the files in its
// home. A file whose name ends in a slash is a folder. Unless witness is nil, the
// stand-in answers the server's requests and tells witness of each.
func NewSeal(spec *sandbox.Spec, files []string, witness standin.Witness) (*Seal, error) {
	authority, err := standin.NewAuthority()
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "DENO_CERT"} {
		env[name] = sandbox.HomeFolder + "/" + authorityFile
	}
	if witness != nil {
		env["PYTHONPATH"] = strings.TrimSuffix(sandbox.HomeFolder+"/"+trustFolder+":"+spec.Env["PYTHONPATH"], ":")
	}
	s := &Seal{stopStandIn: func() {}}
	spec.Env = Merged(spec.Env, env)
	spec.Seal = func(in sandbox.Interior) error {
		if s.Interior = in; witness != nil {
			s.stopStandIn = standin.Serve(in, authority, witness)
		} else {
			sandbox.Interior{DNS: in.DNS, HTTP: in.HTTP, HTTPS: in.HTTPS}.Close()
		}
		errs := []error{
			s.create(authorityFile, authority.PEM()), s.create(trustFolder+"/sitecustomize.py", pythonStartup),
			s.create(path.Base(sandbox.WorkFolder)+"/", nil),
		}
		for _, name := range files {
			var content []byte
			if path.Ext(name) == ".json" {
				content = []byte("{}\n")
			}
			errs = append(errs, s.create(name, content))
		}
		return errors.Join(errs...)
	}
	return s, nil
}

// create makes a file in the home, and the folders above it, all owned by the server.
func (s *Seal) create(name string, content []byte) error {
	folder, file := path.Split(name)
	err := s.Home.MkdirAll(path.Clean(folder), 0o755)
	if err == nil && file != "" {
		err = s.Home.WriteFile(name, content, 0o600)
	}
	for name = path.Clean(name); err == nil && name != "."; name = path.Dir(name) {
		err = s.Home.Lchown(name, s.UID, s.GID)
	}
	return err
}

// Close stops the fake network, and closes the home folder and sockets.
func (s *Seal) Close() {
	s.stopStandIn()
	s.Interior.Close()
}

// Merged returns the entries of both maps and changes neither. The second map wins.
func Merged[K comparable](first, second map[K]string) map[K]string {
	both := map[K]string{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}

// Requests collects the requests that a server sends to the fake network. It is safe for
// concurrent use.
type Requests struct {
	mu    sync.Mutex
	lines []string
}

// Resolved implements standin.Witness.
func (*Requests) Resolved(string) {}

// Connected implements standin.Witness.
func (*Requests) Connected(string) {}

// Requested implements standin.Witness.
func (r *Requests) Requested(request *http.Request, _ []byte) {
	const maxRequests, maxPathBytes = 100, 200
	r.mu.Lock()
	defer r.mu.Unlock()
	line := request.Method + " " + text.Clip(request.URL.Path, maxPathBytes)
	if len(r.lines) < maxRequests && !slices.Contains(r.lines, line) {
		r.lines = append(r.lines, line)
	}
}

// Lines returns each different request so far, as in "GET /health".
func (r *Requests) Lines() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lines)
}
