package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A registryServer is a server.json, or a server card, which has remotes only.
type registryServer struct {
	Name     string            `json:"name"`
	Version  string            `json:"version"`
	Status   string            `json:"status"`
	Packages []registryPackage `json:"packages"`
	Remotes  []endpoint        `json:"remotes"`
}

type endpoint struct {
	Type      string           `json:"type"`
	URL       string           `json:"url"`
	Headers   []input          `json:"headers"`
	Variables map[string]input `json:"variables"`
}

// convert adds one entry for the first form of the server that can be run, so
// that a survey counts each server once. Its first tag is source.
func (s registryServer) convert(b *batch, source string, moreTags ...string) {
	// A name is not expanded, but it ends up in paths, pages and shell history.
	if len(s.Name) > longestName || strings.ContainsFunc(s.Name, func(r rune) bool {
		return !strings.ContainsRune("._-/@+", r) && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	}) {
		b.skipped = append(b.skipped, Note{s.Name, "its name is not a plain one"})
		return
	}
	var reasons []string
	for _, fill := range s.forms() {
		e, trial := &entry{name: s.Name}, &batch{}
		if err := fill(e); err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		e.setText("sandbox", "require")
		e.setList("tags", append([]string{source, strings.Replace(e.fields[0].key, "url", "remote", 1)}, moreTags...))
		if trial.admit(e); len(trial.entries) > 0 {
			b.entries = append(b.entries, e)
			for _, warning := range e.warnings {
				b.warnings = append(b.warnings, Note{s.Name, warning})
			}
			return
		}
		reasons = append(reasons, trial.skipped[0].Text)
	}
	b.skipped = append(b.skipped, Note{s.Name, cmp.Or(strings.Join(slices.Compact(reasons), "; "), "it lists no package and no remote")})
}

// forms puts npm and PyPI first, as they need no account, and images and
// bundles last, as they are by far the largest downloads.
func (s registryServer) forms() []func(*entry) error {
	var first, last []func(*entry) error
	for _, p := range s.Packages {
		if p.Type == launcher.OCI || p.Type == bundleType {
			last = append(last, p.fill)
		} else {
			first = append(first, p.fill)
		}
	}
	for _, r := range s.Remotes {
		first = append(first, r.fillRemote)
	}
	return append(first, last...)
}

func (r endpoint) known() bool { return r.Type == "streamable-http" || r.Type == "sse" }

func (r endpoint) fillRemote(e *entry) error {
	f := filler{transport: r.Type}
	scheme, rest, _ := strings.Cut(r.URL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if rest == "" {
		scheme, _, _ = strings.Cut(scheme, "/")
	}
	address, _ := f.substitute(r.URL, r.Variables)
	u, err := url.Parse(address)
	switch {
	case !r.known():
		return fmt.Errorf("its remote is of type %q, not streamable-http or sse", text.Clip(r.Type, 20))
	case !f.suggested(scheme+authority, r.Variables):
		return errors.New("its remote's host is for each user to fill in")
	case err != nil || u.User != nil:
		return errors.New("its remote's URL is not a plain one")
	}
	// A key that its publisher left in the URL is not ours to use.
	e.setText("url", vars.Escape(secret.Text(address, func(name, value string) string {
		if secret.Named(name) && strings.Contains(address, "="+value) {
			return placeholder
		}
		return value
	})))
	r.fillHTTP(e)
	return nil
}

func (r endpoint) fillHTTP(e *entry) {
	if r.Type == "sse" {
		e.setText("transport", "sse")
	}
	// These belong to the transport, and Host could aim a request at another site.
	reserved := strings.Fields("host accept connection content-length content-type transfer-encoding upgrade mcp-session-id mcp-protocol-version")
	headers := map[string]string{}
	for _, h := range r.Headers {
		if value, needed := (filler{transport: r.Type}).value(h, h.Name); needed && !slices.Contains(reserved, strings.ToLower(h.Name)) {
			headers[h.Name] = vars.Escape(value)
		}
	}
	e.setTable("headers", headers)
}
