package grants

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A joinedServer is a granted server with its host's rules and its capture, which may be nil.
type joinedServer struct {
	*facts.Server
	policy    policy
	capture   *grading.Server
	matchedBy string
	tools     []joinedTool
}

type joinedTool struct {
	Tool
	graded *grading.Tool
	server *facts.Server
	// why counts only if the tool runs unasked.
	why approval
}

func (a *auditor) join() (joined []joinedServer) {
	for _, server := range a.now.granted() {
		s := joinedServer{Server: server, policy: a.now.policy(server.Host, server.Name)}
		if s.capture, s.matchedBy = findCapture(server, a.Survey.Servers); s.capture != nil {
			for i := range s.capture.Tools {
				graded := &s.capture.Tools[i]
				t := joinedTool{graded: graded, server: server, Tool: Tool{
					Name: graded.Name, Hash: graded.Hash, Powers: powers(a.Grader, graded.Source),
					Effect: ifFirm(graded.Effect, graded.Confidence), Reach: ifFirm(graded.Reach, graded.ReachConfidence),
				}}
				t.why, t.Unasked = s.policy.unasked(graded)
				s.tools = append(s.tools, t)
			}
		}
		joined = append(joined, s)
	}
	return joined
}

// The names of the effects and reaches that the checks single out.
const unknown, read = "unknown", "read"

// ifFirm returns an effect or a reach, or unknown if the evidence for it is weak.
func ifFirm(value, confidence string) string {
	if evidence.Firm(confidence) {
		return value
	}
	return unknown
}

// reviewed reports whether the server's whole list of tools is known.
func (s joinedServer) reviewed() bool { return s.capture != nil && s.capture.Status == manifest.OK }

func (a *auditor) reviews() []Review {
	reviews := []Review{}
	for _, s := range a.joined {
		if !s.reviewed() {
			continue
		}
		review := Review{Host: s.Host, Server: s.Name, Capture: s.capture.Name, Version: s.capture.Version, MatchedBy: s.matchedBy, Tools: []Tool{}}
		for _, t := range s.tools {
			review.Tools = append(review.Tools, t.Tool)
		}
		reviews = append(reviews, review)
	}
	return reviews
}

func (a *auditor) unaskedTools() iter.Seq[joinedTool] {
	return func(yield func(joinedTool) bool) {
		for _, s := range a.joined {
			for _, t := range s.tools {
				if t.Unasked && !yield(t) {
					return
				}
			}
		}
	}
}

// about points at the rule that approves the tool, else at its server.
func (t joinedTool) about() finding {
	f := aboutServer(t.server).onTool(t.Name)
	if t.why.rule != nil {
		f.Place = t.why.rule.Place
	}
	return f
}

func (t joinedTool) title() string { return quote(t.Name) + " on " + quote(t.server.Name) }

// reason ends a sentence on why the tool runs unasked.
func (t joinedTool) reason() string {
	switch host := t.server.Host.Behaviour().Title; {
	case !t.why.onHints:
		return "because of " + quote(t.why.rule.Text) + when(t.why.rule)
	case is(t.graded.Declared.ReadOnly, true):
		return "because " + host + " trusts its readOnlyHint: true."
	default:
		return "because " + host + " trusts its destructiveHint: false and openWorldHint: false."
	}
}

// granted lists the enabled servers, and those that only an allow rule gives a
// host: it may share another host's, or a user may have them outside the repository.
func (s *state) granted() []*facts.Server {
	type key struct {
		host facts.Host
		name string
	}
	known := map[key]bool{}
	for _, server := range s.Servers {
		known[key{server.Host, spelling(server.Host, server.Name)}] = true
	}
	servers := slices.Clone(s.enabled)
	for _, r := range s.inForce() {
		if r.Action != facts.Allow || r.Server == "" {
			continue
		}
		for _, name := range s.serversOf(r) {
			k := key{r.Host, spelling(r.Host, name)}
			if known[k] || strings.Contains(r.Server, "*") && !hasServerPattern(r) {
				continue
			}
			known[k] = true
			server := facts.Server{Place: r.Place, Name: name}
			if at := slices.IndexFunc(s.enabled, func(other *facts.Server) bool { return uses(r.Host, other) && spelling(r.Host, other.Name) == k.name }); at >= 0 {
				server = *s.enabled[at]
			}
			server.Host = r.Host
			servers = append(servers, &server)
		}
	}
	return servers
}

// findCapture prefers a match by package, then by URL, then by name. Among
// equals it takes the pinned version, a whole capture, the same name, the newest.
func findCapture(s *facts.Server, captures []grading.Server) (best *grading.Server, matchedBy string) {
	var bestScore int
	for i := range captures {
		c := &captures[i]
		by := match(s, c)
		if by == "" {
			continue
		}
		score := 1
		for _, merit := range []bool{by != "name", sameVersion(s, c), c.Status == manifest.OK, c.Name == s.Name, c.Newest} {
			if score *= 2; merit {
				score++
			}
		}
		if score >= bestScore {
			best, bestScore, matchedBy = c, score, by
		}
	}
	return best, matchedBy
}

// match goes by name only where nothing shows the two to be different servers,
// or naming a package "github" would borrow the real one's clean record.
func match(s *facts.Server, c *grading.Server) string {
	origin := c.Capture.Origin
	// An image is compared only with an image: its capture may as well come from the package inside it.
	packaged, remote := s.Registry == "npm" || s.Registry == "pypi" || s.Registry == "oci" && origin.Kind == "oci", s.URL != "" && len(s.Command) == 0
	switch {
	case packaged && origin.Kind == s.Registry && project(s.Registry, s.Package) == project(origin.Kind, origin.Package):
		return "package"
	case remote && origin.Kind == "url" && endpoint(s.URL) == endpoint(origin.URL):
		return "url"
	case (packaged || remote && !strings.Contains(endpoint(s.URL), "${")) && (origin.Package != "" || origin.Kind == "url"):
	case spelling(s.Host, s.Name) == spelling(s.Host, c.Name):
		return "name"
	}
	return ""
}

// project is a package's name as its registry compares it.
func project(registry, name string) string {
	if registry == "oci" {
		return strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
	}
	if registry != "pypi" {
		return name
	}
	name, _, _ = strings.Cut(strings.ToLower(name), "[")
	return strings.NewReplacer("_", "-", ".", "-").Replace(name)
}

// endpoint is a URL without what varies between two users of one server.
func endpoint(address string) string {
	address, _, _ = strings.Cut(address, "?")
	scheme, rest, _ := strings.Cut(address, "://")
	host, path, _ := strings.Cut(rest, "/")
	host = strings.TrimSuffix(host[strings.LastIndex(host, "@")+1:], ":443")
	segments := strings.Split(strings.TrimRight(path, "/"), "/")
	for i, segment := range segments {
		// A key in the path is masked on one side and a variable on the other.
		if strings.HasPrefix(segment, "${") || strings.HasPrefix(segment, "[") {
			segments[i] = "*"
		}
	}
	return strings.ToLower(scheme+"://"+host) + "/" + strings.Join(segments, "/")
}

func sameVersion(s *facts.Server, c *grading.Server) bool {
	return s.Version != "" && strings.TrimPrefix(s.Version, "v") == strings.TrimPrefix(cmp.Or(c.Version, c.Capture.Origin.Requested), "v")
}
