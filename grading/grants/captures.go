package grants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A joinedServer is a configured server together with the host's rules for it and its capture
// from the run. The capture is nil if the run has none.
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
	// why is meaningful only if Unasked is true.
	why approval
}

func (a *auditor) join() {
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
				if t.Unasked {
					a.unasked = append(a.unasked, t)
				}
			}
		}
		a.joined = append(a.joined, s)
	}
}

// These are the names of the effects and reaches that the checks compare with.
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

// about starts a finding on the tool. It is placed at the rule that approves the tool or, if
// there is no such rule, at the server's definition.
func (t joinedTool) about() finding {
	f := aboutServer(t.server).onTool(t.Name)
	if t.why.rule != nil {
		f.Place = t.why.rule.Place
	}
	return f
}

func (t joinedTool) title() string { return quote(t.Name) + " on " + quote(t.server.Name) }

// reason returns the end of a sentence that says why the tool runs without a prompt.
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

// granted lists the enabled servers, and also the servers that only an allow rule names. Such
// a server may be defined for another host whose servers this host shares, or in a user's own
// settings outside the repository.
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
	for _, r := range s.inForce {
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

// Matcher returns a function that reports whether a capture may be of one of the servers in g.
// If it rejects every version of a server, that server can be left out of the survey without
// changing Judge's result.
func Matcher(g *facts.Grants) func(*manifest.Manifest) bool {
	granted := newState(g).granted()
	return func(m *manifest.Manifest) bool {
		ungraded := &grading.Server{Name: m.Server, Capture: m}
		return slices.ContainsFunc(granted, func(s *facts.Server) bool { return match(s, ungraded) != "" })
	}
}

// findCapture returns the capture that best matches a configured server, or nil. A match by
// package or URL beats a match by name. Ties go, in this order, to the pinned version, a
// successful capture, the same name and the newest version.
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

// match says how a capture matches a configured server: by "package", "url" or "name", or not
// at all. Names are compared only if nothing shows that the two are different servers.
// Otherwise any package that was configured under the name "github" would be judged by the
// real one's tools.
func match(s *facts.Server, c *grading.Server) string {
	origin := c.Capture.Origin
	// A container image is compared by package only with the capture of an image. A capture
	// from npm or PyPI may be of the same server, so it can still match by name.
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

// project normalises a package's name in the way that its registry does when it compares
// names.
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

// endpoint normalises a URL by removing the parts that differ between two users of the same
// server, such as credentials and the query.
func endpoint(address string) string {
	address, _, _ = strings.Cut(address, "?")
	scheme, rest, _ := strings.Cut(address, "://")
	host, path, _ := strings.Cut(rest, "/")
	host = strings.TrimSuffix(host[strings.LastIndex(host, "@")+1:], ":443")
	segments := strings.Split(strings.TrimRight(path, "/"), "/")
	for i, segment := range segments {
		// A key in the path may be masked in one URL and be a variable in the other, so both
		// become "*".
		if strings.HasPrefix(segment, "${") || strings.HasPrefix(segment, "[") {
			segments[i] = "*"
		}
	}
	return strings.ToLower(scheme+"://"+host) + "/" + strings.Join(segments, "/")
}

func sameVersion(s *facts.Server, c *grading.Server) bool {
	return s.Version != "" && strings.TrimPrefix(s.Version, "v") == strings.TrimPrefix(cmp.Or(c.Version, c.Capture.Origin.Requested), "v")
}
