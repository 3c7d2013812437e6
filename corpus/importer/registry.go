package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const streamableHTTP = "streamable-http"

var plainName = text.LazyRegexp(`^[\w./@+-]*$`)

// A registryServer is a server.json. Server cards and the servers of catalogues are put into this form too.
type registryServer struct {
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Status     string            `json:"status"`
	Repository repositoryAddress `json:"repository"`
	Packages   []registryPackage `json:"packages"`
	Remotes    []endpoint        `json:"remotes"`
}

type endpoint struct {
	Type      string           `json:"type"`
	URL       string           `json:"url"`
	Headers   []input          `json:"headers"`
	Variables map[string]input `json:"variables"`
}

// convert adds one entry to b, for the best usable way to run the server (one of its packages
// or remotes), so that a survey counts each server once. The entry's first tag is source.
func (s registryServer) convert(b *batch, source string, moreTags ...string) {
	// The name must be plain because it ends up in paths, pages and shell history.
	if len(s.Name) > maxNameLength || !plainName().MatchString(s.Name) {
		b.skipped = append(b.skipped, Note{s.Name, "its name is not a plain one"})
		return
	}
	var reasons []string
	for _, form := range s.forms() {
		e := &entry{name: s.Name}
		err := form.fill(e)
		if err == nil {
			e.setText("sandbox", "require")
			e.setList("tags", append([]string{source, strings.Replace(e.source(), "url", "remote", 1)}, moreTags...))
			e.setText("repository", s.Repository.webPage())
			err = b.admit(e)
		}
		if err == nil {
			return
		}
		reasons = append(reasons, err.Error())
	}
	b.skipped = append(b.skipped, Note{s.Name, cmp.Or(strings.Join(slices.Compact(reasons), "; "), "it lists no package and no remote")})
}

// A form is one way to run a server.
type form struct {
	rank int
	fill func(*entry) error
}

// These rank the ways to run a server, from the most preferred.
const (
	// An npm or PyPI package needs no account, and is small.
	rankLibrary = iota
	rankOpenRemote
	// Images and bundles are by far the largest downloads.
	rankImage
	rankBundle
	// A remote that wants a credential would only answer 401.
	rankRemoteWithSecret = rankBundle + int(namesOtherProcessor)
	// A bundle for another platform is still imported, so that a scan can say so.
	rankForeignBundle = rankRemoteWithSecret + 1
)

// forms lists the ways to run the server, with the best first.
func (s registryServer) forms() []form {
	var forms []form
	for _, p := range s.Packages {
		rank := rankLibrary
		switch p.Type {
		case launcher.OCI:
			rank = rankImage
		case bundleType:
			fit := bundleFit(p.Identifier, runtime.GOOS, runtime.GOARCH)
			if rank = rankBundle + int(fit); fit >= namesOtherProcessor {
				rank = rankForeignBundle + int(fit)
			}
		}
		forms = append(forms, form{rank, p.fill})
	}
	for _, r := range s.Remotes {
		rank := rankOpenRemote
		if slices.ContainsFunc(r.Headers, input.isCredential) {
			rank = rankRemoteWithSecret
		}
		forms = append(forms, form{rank, r.fillRemote})
	}
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(a.rank, b.rank) })
	return forms
}

// A repositoryAddress is where a server's source code is, in any of Git's spellings.
type repositoryAddress string

// UnmarshalJSON takes the registry's object or a plain string. It ignores anything
// else, since a server can be surveyed without its repository.
func (r *repositoryAddress) UnmarshalJSON(data []byte) error {
	value := gjson.ParseBytes(data)
	*r = repositoryAddress(cmp.Or(value.Get("url").Str, value.Str))
	return nil
}

// webPage is the address as a link with no credentials or query, or empty if it cannot be one.
func (r repositoryAddress) webPage() string {
	address := strings.TrimPrefix(strings.TrimSpace(string(r)), "git+")
	if rest, isSSH := strings.CutPrefix(address, "git@"); isSSH {
		address = "ssh://" + strings.Replace(rest, ":", "/", 1)
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || text.Line(address) != address || len(address) > maxNameLength {
		return ""
	}
	page := url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")}
	switch u.Scheme {
	case "git", "ssh":
		page.Scheme, page.Host = "https", u.Hostname()
	case "http", "https":
	default:
		return ""
	}
	return page.String()
}

func (r endpoint) known() bool { return r.Type == streamableHTTP || r.Type == "sse" }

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
	// A publisher may have left a real key in the URL, and we must not use it.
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
	// The transport sets these headers itself, and Host could send a request to another site.
	reserved := strings.Fields("host accept connection content-length content-type transfer-encoding upgrade mcp-session-id mcp-protocol-version")
	headers := map[string]string{}
	for _, h := range r.Headers {
		if value, needed := (filler{transport: r.Type}).value(h, h.Name); needed && !slices.Contains(reserved, strings.ToLower(h.Name)) {
			headers[h.Name] = vars.Escape(value)
		}
	}
	e.setTable("headers", headers)
}
