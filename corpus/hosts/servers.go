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
	if s.Command != "" {
		out.Command = secret.MaskCommand(s.Command, s.Args)
	}
	if p, fetched := launcher.Fetched(out.Command); fetched {
		out.Registry, out.Package, out.Version, out.Unpinned = p.Registry, p.Name, p.Version, !p.Pinned()
	}
	return out
}

func secretNames(s *hostconfig.Server) []string {
	var names []string
	// carries records the secret variables that a value refers to. If the value holds a
	// literal secret, it records label too.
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
		// Some hosts do not expand variables, so "$TOKEN" yields no reference. It is still
		// reported if its key is named like a secret.
		unexpanded := named && strings.Contains(p.Value, "$") && len(vars.Refs(p.Value)) == 0
		carries(p.Name, p.Value, unexpanded || maskValue(p.Name, p.Value) != p.Value, named)
	}
	for _, p := range s.Headers {
		carries("the "+p.Name+" header", p.Value, maskValue(p.Name, p.Value) != p.Value, secret.Named(p.Name))
	}
	carries("a credential in its URL", s.URL, mask(s.URL) != s.URL, false)
	argv := append([]string{s.Command}, s.Args...)
	for i, masked := range secret.Args("", argv, secret.Mask) {
		carries("a credential in its arguments", argv[i], masked != argv[i], false)
		// With "-e NAME" and no value, a container runtime passes on the variable from its own
		// environment.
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

// settings returns a digest of each setting, other than the command and the URL, that could
// change what runs or what it is given. Unknown keys are included.
func (r *reader) settings(s *hostconfig.Server) map[string]string {
	out := map[string]string{}
	// The names of variables are added to the masked value. Otherwise a variable that was
	// appended to a secret would be masked with it, and go unnoticed.
	for _, p := range s.Env {
		out["env."+hostconfig.Shown(p.Name)] = r.digestOf(func(rules secret.Rules) string {
			return rules.Value(p.Name, p.Value, secret.Mask) + variables(p.Value)
		})
	}
	for _, p := range s.Headers {
		// A header's value is left out of the digest, because it may be a credential. The
		// exceptions are "true" and "false", which may switch something like a read-only mode.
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
	covered = slices.AppendSeq(covered, maps.Keys(serverKeys[s.File.Host]))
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
	// If a server has several addresses, hosts differ on which one they use, so each gets a
	// digest.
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
