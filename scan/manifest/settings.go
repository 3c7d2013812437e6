package manifest

import (
	"cmp"
	"net/url"
	"slices"
)

// Settings are the survey's own choices that can bear on what a server lists,
// beside the command and URL in Origin. They are zero for a saved tool list,
// and for a capture made before they were recorded.
type Settings struct {
	// Method is a number for the scanner's way of listing. It is raised whenever a new version
	// of the scanner can get a different list from the same server.
	Method int `json:"method"`
	// Capabilities are the client capabilities that were declared, sorted.
	Capabilities []string `json:"client_capabilities,omitempty"`
	// Variables and Headers are the names that the entry set, sorted.
	Variables []string `json:"variables,omitempty"`
	Headers   []string `json:"headers,omitempty"`
	// Checksum is a hash of the values of the arguments, variables, headers and URL. It
	// includes tokens, and leaves out short passwords. Its 16 bits are enough to show that two
	// captures differ, and far too few to confirm a guess at a secret. It must not be
	// published.
	Checksum string `json:"checksum,omitempty"`
	// Bin is the program that the entry chose, if its package has several.
	Bin string `json:"bin,omitempty"`
	// With, Python and Module are the entry's keys of those names.
	With   []string `json:"with,omitempty"`
	Python string   `json:"python,omitempty"`
	Module string   `json:"module,omitempty"`
	// Network says that the entry gave a launched server the network.
	Network bool `json:"network,omitempty"`
	// MaxDepth is the depth of nesting beyond which a tool's JSON was cut off.
	MaxDepth int `json:"max_depth,omitempty"`
	// Timeouts and Limits spell out the entry's bounds on time and on size.
	Timeouts string `json:"timeouts,omitempty"`
	Limits   string `json:"limits,omitempty"`
}

// SettingsChanged names what the survey itself did differently for m than for
// an earlier capture, in phrases such as "arguments" and "variables". If it is
// empty, any difference between the two is the server's. A saved tool list has
// no settings to differ in.
func (m *Manifest) SettingsChanged(earlier *Manifest) (changed []string) {
	if !m.live() || !earlier.live() {
		return nil
	}
	note := func(differs bool, what string) {
		if differs {
			changed = append(changed, what)
		}
	}
	now, was := m.Settings, earlier.Settings
	note(m.Origin.Kind != earlier.Origin.Kind || m.Origin.Package != earlier.Origin.Package, "package")
	note(!slices.Equal(m.Origin.Command, earlier.Origin.Command), "arguments")
	note(steadyURL(m.Origin.URL) != steadyURL(earlier.Origin.URL), "url")
	note(m.Origin.Credentials != earlier.Origin.Credentials, "credentials")
	if now.Method != 0 && was.Method != 0 {
		note(!slices.Equal(now.Variables, was.Variables), "variables")
		note(!slices.Equal(now.Headers, was.Headers), "headers")
		note(len(changed) == 0 && now.Checksum != was.Checksum, "values of variables, headers or arguments")
		note(now.Bin != was.Bin || now.Module != was.Module, "program")
		note(!slices.Equal(now.With, was.With) || now.Python != was.Python, "Python or further requirements")
		note(now.Network != was.Network, "network access")
		note(now.MaxDepth != was.MaxDepth, "max_depth")
		// A changed limit matters only if one of the two captures may have hit it.
		either := func(status Status) bool { return m.Status == status || earlier.Status == status }
		note(now.Timeouts != was.Timeouts && (either(Timeout) || either(InstallFailed)), "timeout")
		note(now.Limits != was.Limits && either(TooLarge), "limits")
	}
	note(!slices.Equal(now.Capabilities, was.Capabilities), "client capabilities")
	note(now.Method != was.Method, "way of listing")
	// A capture that failed before its launch has no isolation level to compare.
	if m.Isolation.Level != "" && earlier.Isolation.Level != "" {
		note(m.Isolation.Level != earlier.Isolation.Level, "sandbox")
	}
	// If a new version needs other made-up variables or arguments to start, that is the
	// vendor's change. So they are compared only within one version.
	if m.Status == OK && earlier.Status == OK && m.Version == earlier.Version {
		note(!slices.Equal(m.Placeholders, earlier.Placeholders) || !slices.Equal(m.AddedArgs, earlier.AddedArgs), "placeholders")
	}
	// If the same version was installed in another way or got a fake network, that is the
	// survey's change and not the vendor's.
	if m.Status == OK && m.Version == earlier.Version {
		differs := func(quirk string) bool {
			return slices.Contains(m.Quirks, quirk) != slices.Contains(earlier.Quirks, quirk)
		}
		note(differs(ReleaseDayDependencies) || differs(BuiltInSandbox), "way of installing")
		note(differs(StandInNetwork), "stand-in network")
	}
	return changed
}

// live reports whether the capture came from the server itself and not from a saved tool list.
func (m *Manifest) live() bool { return m != nil && cmp.Or(m.Origin.Kind, "manifest") != "manifest" }

// steadyURL drops the port of a server on this machine, which is often a new one at each start.
func steadyURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, parsed.Hostname()) {
		return address
	}
	parsed.Host = "localhost"
	return parsed.String()
}
