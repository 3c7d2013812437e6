package public

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// CaptureOf copies what may be published of a capture, and rewords the fields
// that could describe the scanning machine.
func CaptureOf(m *manifest.Manifest) Capture {
	c := Copy[Capture](m)
	c.Error = cause(m)
	c.Origin.Package, c.Origin.Command, c.Origin.URL = Package(m.Origin), Arguments(m), ""
	if m.Origin.Kind == "url" {
		c.Origin.URL = Address(m.Origin.URL)
	}
	c.Settings.Python = publicRequirement(c.Settings.Python)
	for i, requirement := range c.Settings.With {
		c.Settings.With[i] = publicRequirement(requirement)
	}
	// A repository may also be a shorthand such as github:acme/shop, which has no host.
	if strings.Contains(m.Release.Repository, "://") {
		c.Release.Repository = Address(m.Release.Repository)
	}
	if c.Observation != nil {
		for _, tool := range c.Observation.Tools {
			for _, call := range tool.Calls {
				for i := range call.Acts {
					act := &call.Acts[i]
					act.Host, act.Path = FromArguments(act.Host, call.Arguments), FromArguments(act.Path, call.Arguments)
				}
			}
		}
	}
	return c
}

// FromArguments returns an act's host or path if the call's arguments hold it,
// and otherwise nothing. The scanner chose the arguments. Any other address is the
// server's choice, and may hold a token or a host from its configuration.
func FromArguments(place, arguments string) string {
	if strings.Contains(arguments, place) {
		return place
	}
	return ""
}

var (
	flagName   = text.LazyRegexp(`^(--[A-Za-z][\w.-]*|--|-[A-Za-z]|-[a-z-]+)$`)
	subcommand = text.LazyRegexp(`^[a-z][a-z-]{0,23}$`)
	// impersonal matches the values that say how to talk to a server, and reveal nothing about the scanning machine.
	impersonal = text.LazyRegexp(`^(stdio|sse|http|streamable-http|true|false|all|\.|PATH|\{port\}|\$\{\w+\})$`)
	pathLike   = text.LazyRegexp(`^([~./\\]|[A-Za-z]:[/\\]|[\w.-]+[/\\])`)
)

// Arguments returns the arguments that a server was launched with, fit to publish.
// Flags and leading subcommands stay. PATH and VALUE stand for the rest, and
// PROGRAM for the program of a server that is not a package.
func Arguments(m *manifest.Manifest) []string {
	args := slices.Concat(m.Origin.Command, m.AddedArgs)
	leading := true
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case i == 0 && m.Origin.Kind == "command":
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

// Package returns the package's name, or nothing if the name is a local path or is on a
// private host.
func Package(origin manifest.Origin) string {
	switch origin.Kind {
	case "mcpb":
		return Address(origin.Package)
	case "go", "oci":
		// An image's name need not start with a registry.
		host, _, nested := strings.Cut(origin.Package, "/")
		if hosted := nested && (strings.ContainsAny(host, ".:") || host == "localhost"); hosted && Address("https://"+host) == "" {
			return ""
		}
	}
	return origin.Package
}

// Address returns a URL without its credentials, query and fragment. It returns nothing if the
// host is an IP address or a name that only a local network has.
func Address(address string) string {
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

// publicRequirement keeps a name with its versions, and hides an address or a path.
func publicRequirement(requirement string) string {
	if strings.ContainsAny(requirement, `/\:`) {
		return publicValue(requirement)
	}
	return requirement
}
