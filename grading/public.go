package grading

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Public returns the survey as it may be published: without embargoed servers,
// ranked as if they had not been scanned, and with nothing that describes the
// machine that scanned. If the survey is ConfirmedOnly, its leads are counted
// but not listed. The receiver is unchanged.
func (s *Survey) Public() *Survey {
	public := *s
	public.Servers = make([]Server, 0, len(s.Servers))
	// withheld has a key for each server that is shown.
	withheld := map[string][]string{}
	for _, server := range s.Servers {
		if server.Embargoed {
			continue
		}
		server.Capture = publicCapture(&server)
		server.Error, server.NextStep = server.Capture.Error, ""
		var open []string
		if s.ConfirmedOnly {
			server.Tools, open = withholdOpen(server.Tools)
		}
		withheld[server.Name] = append(withheld[server.Name], open...)
		public.Servers = append(public.Servers, server)
	}
	rank(public.Servers)
	public.Changes = publicChanges(s.Changes, withheld)
	return &public
}

// publicCapture copies field by field, so that a new field stays private until
// someone decides otherwise.
func publicCapture(s *Server) *manifest.Manifest {
	m := s.Capture
	return &manifest.Manifest{
		Server: m.Server, Version: m.Version, Status: m.Status, Phase: m.Phase, Reason: m.Reason, Error: publicCause(m),
		Quirks: m.Quirks, PartialReasons: m.PartialReasons, Placeholders: m.Placeholders, Tags: m.Tags,
		Reused: m.Reused, CapturedAt: m.CapturedAt, Release: m.Release, Isolation: m.Isolation, Timings: m.Timings, Info: m.Info, Tools: m.Tools, Packed: m.Packed,
		Observation: publicObservation(m.Observation),
		Origin: manifest.Origin{
			Kind: m.Origin.Kind, Package: publicPackage(m.Origin), Requested: m.Origin.Requested, TreeHash: m.Origin.TreeHash,
			Command: s.Arguments(), URL: publicURL(m.Origin), Transport: m.Origin.Transport, Credentials: m.Origin.Credentials,
		},
		Settings: manifest.Settings{
			Method: m.Settings.Method, Capabilities: m.Settings.Capabilities, Variables: m.Settings.Variables, Headers: m.Settings.Headers,
			Bin: m.Settings.Bin, Network: m.Settings.Network, MaxDepth: m.Settings.MaxDepth,
		},
	}
}

// publicObservation drops the server's error messages, which may quote a path.
func publicObservation(private *manifest.Observation) *manifest.Observation {
	if private == nil {
		return nil
	}
	public := *private
	public.Tools = slices.Clone(private.Tools)
	for i := range public.Tools {
		calls := slices.Clone(public.Tools[i].Calls)
		for j := range calls {
			calls[j].Error = ""
		}
		public.Tools[i].Calls = calls
	}
	return &public
}

// withholdOpen takes out each open lead, and with it what was derived of its
// tool: set beside the hint, that would make the same accusation. It returns
// the names of those tools too.
func withholdOpen(tools []Tool) (public []Tool, names []string) {
	open := func(f Finding) bool { return f.Lead() && !f.Withdrawn() }
	public = slices.Clone(tools)
	for i := range public {
		t := &public[i]
		if !slices.ContainsFunc(t.Findings, open) {
			continue
		}
		t.Findings = slices.DeleteFunc(slices.Clone(t.Findings), open)
		if t.Verdict != UnderDeclared {
			t.Effect, t.Reach, t.Confidence, t.ReachConfidence = "unknown", "unknown", "low", "low"
			t.Evidence, t.ReachEvidence = []Evidence{{Where: "corpus", Note: "withheld until the publisher has reviewed it"}}, []Evidence{}
			names = append(names, t.Name)
		}
	}
	return public, names
}

// publicChanges leaves out the servers that are not shown, and passes no
// judgement on their withheld tools.
func publicChanges(changes []Change, withheld map[string][]string) []Change {
	public := []Change{}
	for _, c := range changes {
		// A server that has left the corpus took its embargo with it, if it had one.
		tools, shown := withheld[c.Server]
		if !shown {
			continue
		}
		if c.Tool != "" && slices.Contains(tools, string(c.Tool)) {
			if c.Kind == "stale-label" || strings.HasPrefix(c.Kind, "verdict-") {
				continue
			}
			c.Regression, c.Detail = false, "The publisher has yet to review this tool."
		}
		public = append(public, c)
	}
	return public
}

var (
	flagName   = lazyPattern(`^(--[A-Za-z][\w.-]*|--|-[A-Za-z]|-[a-z-]+)$`)
	subcommand = lazyPattern(`^[a-z][a-z-]{0,23}$`)
	// impersonal values say how to talk to a server, and nothing of who did.
	impersonal = lazyPattern(`^(stdio|sse|http|streamable-http|true|false|all|\.|PATH|\{port\}|\$\{\w+\})$`)
	pathLike   = lazyPattern(`^([~./\\]|[A-Za-z]:[/\\]|[\w.-]+[/\\])`)
)

// lazyPattern compiles on first use, to keep the cost out of start-up.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Arguments are those that the server was launched with, fit to publish. Flags
// and leading subcommands stay. PATH and VALUE stand for the rest, and PROGRAM
// for the program of a server that is no package.
func (s *Server) Arguments() []string {
	args := slices.Concat(s.Capture.Origin.Command, s.Capture.AddedArgs)
	leading := true
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case i == 0 && s.Capture.Origin.Kind == "command":
			args[i] = "PROGRAM"
		case flagName().MatchString(name):
			if leading = false; joined {
				args[i] = name + "=" + publicValue(value)
			}
		case !leading || !subcommand().MatchString(arg):
			args[i], leading = publicValue(arg), false
		}
	}
	return args
}

func publicValue(value string) string {
	switch {
	case impersonal().MatchString(value):
		return value
	case pathLike().MatchString(value):
		return "PATH"
	}
	return "VALUE"
}

// publicPackage leaves out a name that is a local path, or is on a private host.
func publicPackage(origin manifest.Origin) string {
	switch origin.Kind {
	case "mcpb":
		return publicAddress(origin.Package)
	case "go", "oci":
		// An image's name need not start with a registry.
		host, _, nested := strings.Cut(origin.Package, "/")
		if hosted := nested && (strings.ContainsAny(host, ".:") || host == "localhost"); hosted && publicAddress("https://"+host) == "" {
			return ""
		}
	}
	return origin.Package
}

func publicURL(origin manifest.Origin) string {
	if origin.Kind != "url" {
		return ""
	}
	return publicAddress(origin.URL)
}

// publicAddress is a URL without what belongs to one user, or nothing if its
// host is an IP address or a name that only a local network has.
func publicAddress(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	_, notIP := netip.ParseAddr(host)
	dot := strings.LastIndex(host, ".")
	if notIP == nil || dot < 0 || slices.Contains([]string{"localhost", "local", "internal", "lan", "corp", "home", "arpa", "svc"}, host[dot+1:]) {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

// publicCause stands in for the error, which may quote stderr or a path. It
// says only what holds for every failure of that status and phase.
func publicCause(m *manifest.Manifest) string {
	switch {
	case m.Status == manifest.OK:
		return ""
	case m.Status == manifest.Cancelled:
		return "The scan was stopped before it was captured."
	case m.Status == manifest.Blocked:
		return "The scan's own safety settings ruled it out."
	case m.Status == manifest.InstallFailed, m.Phase == "install":
		return installCause(m.Reason)
	case m.Reason == "no-runtime":
		return noRuntime
	case m.Phase == "config":
		return "The scan's own entry for it was incomplete, so it was not tried."
	}
	switch m.Status {
	case manifest.LaunchFailed:
		return "The scan could not start it."
	case manifest.NeedsConfig:
		return "It appears to need a setting, an argument or a file that the scan did not supply."
	case manifest.Exited:
		return "It exited before it had listed its tools."
	case manifest.Timeout:
		return "It had not listed its tools in the time allowed."
	case manifest.AuthRequired:
		return "It refused the scan as not authorised."
	case manifest.Unreachable:
		return "The connection to it could not be made, or broke off."
	case manifest.HTTPError:
		return "It answered with an HTTP error, or a redirect that the scan does not follow."
	case manifest.TooLarge:
		return "It went over one of the scan's limits on size or resources."
	default:
		return "The scan did not get a valid tool list."
	}
}

const noRuntime = "It asks for another version of its runtime than the scanning machine has."

func installCause(reason string) string {
	switch reason {
	case "not-found":
		return "No such package or version was found."
	case "needs-build":
		return "The package cannot be installed without running its build scripts, which the scan does not allow."
	case "no-installer":
		return "The scanning machine lacks the installer for this kind of package."
	case "unreachable":
		return "The scan could not reach the package's registry."
	case "checksum":
		return "The file does not match the checksum that the scan was given."
	case "no-program":
		return "The scan found no single program to run in the package."
	case "no-runtime":
		return noRuntime
	case "denied":
		return "The package's registry refused the scan."
	case "platform":
		return "The package is not built for the scanning machine's platform."
	case "unsafe":
		return "The scan would not unpack it: it is over the scan's limits, or has paths outside its folder."
	case "timeout":
		return "The install did not finish in the time allowed."
	}
	return "The scan could not fetch or install the package."
}
