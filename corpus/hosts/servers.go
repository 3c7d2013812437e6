package hosts

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
)

func (r *reader) describe(s *hostconfig.Server) facts.Server {
	out := facts.Server{
		Place: place(s.File, s.Node), Host: s.File.Host, Name: s.Name, Disabled: s.Disabled,
		URL: mask(s.URL), Secrets: secretNames(s), Settings: r.settings(s),
	}
	if s.Command == "" {
		return out
	}
	out.Command = maskCommand(s.Command, s.Args)
	if p, fetched := launcher.Fetched(out.Command); fetched {
		out.Registry, out.Package, out.Version, out.Unpinned = p.Registry, p.Name, p.Version, !p.Pinned()
	}
	return out
}

func secretNames(s *hostconfig.Server) []string {
	var names []string
	// carries notes the variables in a value, and label if it holds a literal secret.
	carries := func(label, value string, literal, named bool) {
		for _, ref := range vars.Refs(value) {
			switch {
			case slices.Contains(s.Passwords, ref.Name):
				names = append(names, "a prompted password as "+hostconfig.Shown(label))
			case named && ref.Name != label && vars.ValidName(label):
				names = append(names, ref.Name+" as "+label)
			case named || secret.Named(ref.Name):
				names = append(names, ref.Name)
			}
		}
		if literal {
			names = append(names, hostconfig.Shown(label))
		}
	}
	for _, p := range s.Env {
		named := secret.Named(p.Name)
		// A host that expands nothing has no variable to name, but the key still says what is meant.
		unexpanded := named && strings.Contains(p.Value, "$") && len(vars.Refs(p.Value)) == 0
		carries(p.Name, p.Value, unexpanded || maskValue(p.Name, p.Value) != p.Value, named)
	}
	for _, p := range s.Headers {
		carries("the "+p.Name+" header", p.Value, maskValue(p.Name, p.Value) != p.Value, secret.Named(p.Name))
	}
	carries("a credential in its URL", s.URL, mask(s.URL) != s.URL, false)
	argv := append([]string{s.Command}, s.Args...)
	for i, masked := range secret.Args(argv, secret.Mask) {
		carries("a credential in its arguments", argv[i], masked != argv[i], false)
		// A container runtime passes on a variable that is named without a value.
		if i > 0 && (argv[i-1] == "-e" || argv[i-1] == "--env") && vars.ValidName(masked) && secret.Named(masked) {
			names = append(names, masked)
		}
	}
	if s.Node.Get("envFile") != nil {
		names = append(names, "whatever its envFile holds")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// settings digests all that is not in the command or URL and could change what
// runs or what it is given. Keys that are unknown today count too.
func (r *reader) settings(s *hostconfig.Server) map[string]string {
	out := map[string]string{}
	// Variables count apart from values, or one could be slipped in beside a masked secret.
	for _, p := range s.Env {
		out["env."+hostconfig.Shown(p.Name)] = r.digestOf(func(rules secret.Rules) string {
			return rules.Value(p.Name, p.Value, secret.Mask) + variables(p.Value)
		})
	}
	for _, p := range s.Headers {
		// Any header's value may be a credential, but for a switch such as a read-only mode.
		counted := variables(p.Value)
		if value := strings.ToLower(p.Value); value == "true" || value == "false" {
			counted = value
		}
		out["headers."+hostconfig.Shown(p.Name)] = digest(counted)
	}
	if names := variables(s.URL) + variables(s.Command) + variables(strings.Join(s.Args, " ")); names != "" {
		out["variables"] = digest(names)
	}
	if s.Transport != "" && s.Transport != "http" {
		out["transport"] = digest(s.Transport)
	}
	covered := strings.Fields(`command args env url httpUrl serverUrl headers type transportType
		env_vars http_headers env_http_headers bearer_token bearer_token_env_var
		disabled enabled required description timeout startup_timeout_sec startup_timeout_ms tool_timeout_sec`)
	covered = slices.AppendSeq(covered, maps.Keys(dialectOf(s.File.Host).serverKeys))
	fields := s.Node.Fields()
	if nested := s.Node.Get("transport"); nested.Is(doc.Table) && s.File.Host == facts.Cline {
		fields, covered = slices.Concat(fields, nested.Fields()), append(covered, "transport")
	}
	for _, field := range fields {
		if !slices.Contains(covered, field.Key) {
			out[hostconfig.Shown(field.Key)] = r.digestOf(func(rules secret.Rules) string {
				return field.Canonical(func(key, value string) string { return rules.Value(key, value, secret.Mask) })
			})
		}
	}
	// Hosts differ on which of several addresses wins, so each one counts.
	if first := cmp.Or(s.Node.Get("httpUrl"), s.Node.Get("url")); first != nil {
		for _, key := range []string{"url", "serverUrl"} {
			if other := s.Node.Get(key); other != nil && other != first {
				out[key] = r.digestOf(func(rules secret.Rules) string { return rules.Text(other.Text, secret.Mask) })
			}
		}
	}
	return out
}

func variables(value string) string {
	var names strings.Builder
	for _, ref := range vars.Refs(value) {
		names.WriteString(" " + ref.Name)
	}
	return names.String()
}
