package hostconfig

import (
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// This file rewrites a server's values from its host's variable syntax into the corpus's.

var anyReference = text.LazyRegexp(`\$\{[^{}]*\}|\$(?:env:)?[A-Za-z_]\w*|%[A-Z_][A-Z0-9_]{2,}%`)

func (s *Server) pairs(table *doc.Node, isEnv bool) []Pair {
	var pairs []Pair
	for _, field := range s.File.Expect(table, doc.Table).Fields() {
		// VS Code unsets a variable with null.
		if field.Kind != doc.Null {
			pairs = append(pairs, Pair{field.Key, s.translate(s.File.scalar(field), isEnv)})
		}
	}
	return pairs
}

func (s *Server) translate(value string, isEnv bool) string {
	var out, literal strings.Builder
	done := 0
	for _, at := range anyReference().FindAllStringIndex(value, -1) {
		literal.WriteString(value[done:at[0]])
		done = at[1]
		if replacement, isRef := s.translateReference(value[at[0]:at[1]], isEnv); isRef {
			out.WriteString(vars.Escape(literal.String()) + replacement)
			literal.Reset()
		} else {
			literal.WriteString(replacement)
		}
	}
	return out.String() + vars.Escape(literal.String()+value[done:])
}

// translateReference translates one of the host's references. The result is a reference in the
// corpus's syntax if isRef is true, and literal text otherwise.
func (s *Server) translateReference(written string, isEnv bool) (replacement string, isRef bool) {
	host := s.File.Host
	body, braced := strings.CutPrefix(strings.TrimSuffix(written, "}"), "${")
	if name, found := strings.CutPrefix(written, "$env:"); found && host == mcporter {
		return "${" + name + "}", true
	} else if found {
		return written, false
	}
	if !braced {
		if host == facts.Gemini && (written[0] == '$' || isEnv) {
			return "${" + strings.Trim(written, "$%") + "}", true
		}
		return written, false
	}
	switch host {
	case facts.ClaudeCode, facts.Gemini, mcporter:
		if name, _, _ := strings.Cut(body, ":-"); name == "CLAUDE_PROJECT_DIR" && host == facts.ClaudeCode {
			return s.project, false
		} else if vars.ValidName(name) {
			return written, true
		}
	case facts.Cursor, facts.VSCode, facts.Cline, facts.Roo:
		switch kind, name, _ := strings.Cut(body, ":"); {
		case kind == "env" && vars.ValidName(name):
			return "${" + name + "}", true
		case kind == "input" && host == facts.VSCode:
			return s.input(name), true
		case body == "userHome":
			return "${HOME}", true
		case kind == "workspaceFolder", body == "workspaceRoot":
			return s.project, false
		case body == "workspaceFolderBasename":
			return filepath.Base(s.project), false
		case body == "pathSeparator", body == "/":
			return "/", false
		}
	}
	s.note(string(host) + " does not expand one of its ${...} references, so that is kept as text")
	return written, false
}

// input returns a reference to the variable that replaces a VS Code prompt. The variable has a
// prefix, so that a prompt named "github-token" does not pick up the user's GITHUB_TOKEN.
func (s *Server) input(id string) string {
	name, fallback := vars.Name("input", id), ""
	for _, input := range s.File.Root.Get("inputs").Items() {
		if input.Get("id").Scalar() != id {
			continue
		}
		switch value := input.Get("default").Scalar(); {
		case input.Get("password").True():
			s.Passwords = append(s.Passwords, name)
		case input.Get("type").Scalar() == "command":
			s.note("the command behind one of its inputs is never run; set " + name + " to its result")
		case value != "" && !strings.ContainsAny(value, "{}") && !text.SecretName(id):
			fallback = ":-" + value
		}
	}
	return "${" + name + fallback + "}"
}
