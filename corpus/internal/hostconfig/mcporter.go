package hostconfig

import (
	"cmp"
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
)

// readMcporterCommand reads a command that may be a list of words, or a whole
// command line if there is no args key.
func (s *Server) readMcporterCommand() {
	f, command := s.File, cmp.Or(s.Node.Get("command"), s.Node.Get("executable"))
	var words []string
	if command.Is(doc.List) {
		for _, word := range command.Items() {
			words = append(words, f.scalar(word))
		}
	} else if line := f.Expect(command, doc.String).Scalar(); s.Node.Get("args") != nil {
		words = []string{line}
	} else {
		var err error
		if words, err = launcher.Split(line); err != nil {
			f.Problem(command.Line, "the command of server "+Shown(s.Name)+" has a quote that is not closed")
		}
	}
	for i, word := range words {
		if i == 0 {
			s.Command = s.translate(word, false)
		} else {
			s.Args = append(s.Args, s.translate(word, false))
		}
	}
	s.Cwd = s.translate(f.Expect(s.Node.Get("cwd"), doc.String).Scalar(), false)
	// mcporter resolves a relative cwd against its config's folder, but the importer resolves
	// it against the project's.
	isRelative := s.Cwd != "" && !path.IsAbs(s.Cwd) && !strings.ContainsAny(s.Cwd, "$~:")
	if isRelative && strings.HasPrefix(f.Path, "config/") {
		s.Cwd = path.Join("config", s.Cwd)
	}
}

// readMcporterRemote reads mcporter's own keys for a URL and a bearer token.
func (s *Server) readMcporterRemote() {
	first := func(keys ...string) (found *doc.Node) {
		for _, key := range keys {
			found = cmp.Or(found, s.File.Expect(s.Node.Get(key), doc.String))
		}
		return found
	}
	if address := first("baseUrl", "base_url", "server_url"); address != nil {
		s.URL = s.translate(address.Text, false)
	}
	if name := first("bearerTokenEnv", "bearer_token_env"); name != nil {
		s.setHeader("Authorization", "Bearer "+s.reference(name))
	} else if token := first("bearerToken", "bearer_token"); token != nil {
		s.setHeader("Authorization", "Bearer "+s.translate(token.Text, false))
	}
}
