package grading

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/public"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const maxVendorLength = 200

// sharedHosts serve many owners, and the first part of a path names the owner.
var sharedHosts = []string{
	"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitee.com", "git.sr.ht", "dev.azure.com", "huggingface.co",
	"docker.io", "quay.io", "gcr.io", "public.ecr.aws",
}

// vendorOf works out who publishes a server. It reads only what may be published,
// so the result never names a private host. A server that gives no sign of its
// vendor counts as its own, under the name of its package or entry.
func vendorOf(m *manifest.Manifest) string {
	pkg := public.Package(m.Origin)
	vendor := cmp.Or(
		strings.TrimSpace(m.Origin.Vendor),
		ownerOfAddress(m.Release.Repository),
		ownerOfPackage(m.Origin.Kind, pkg),
		ownerOfNamespace(m.Server),
		ownerOfAddress(m.Origin.URL),
		pkg, m.Server,
	)
	// The clone keeps a summary of the server from holding its whole capture in memory.
	return strings.Clone(text.Clip(text.Line(vendor), maxVendorLength))
}

// ownerOfAddress returns an account such as github.com/acme, or else the registered domain.
func ownerOfAddress(address string) string {
	u, err := url.Parse(strings.ToLower(public.Address(address)))
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.TrimSuffix(u.Hostname(), "."), "www.")
	if host == "ghcr.io" {
		host = "github.com"
	}
	if !slices.Contains(sharedHosts, host) {
		domain, _ := publicsuffix.EffectiveTLDPlusOne(host) // A host with no such domain names no owner.
		return domain
	}
	if account, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); account != "" {
		return host + "/" + account
	}
	return ""
}

func ownerOfPackage(kind, name string) string {
	first, _, nested := strings.Cut(name, "/")
	switch {
	case !nested:
		return ""
	case kind == "npm":
		return strings.ToLower(first)
	case kind == "mcpb":
		return ownerOfAddress(name)
	case kind == "oci" && !strings.Contains(first, "."):
		return ownerOfAddress("https://docker.io/" + name)
	}
	return ownerOfAddress("https://" + name)
}

// ownerOfNamespace reads a name from the MCP registry, such as io.github.acme/shop
// or com.acme/shop, which begins with a domain written backwards.
func ownerOfNamespace(name string) string {
	namespace, _, nested := strings.Cut(strings.ToLower(name), "/")
	labels := strings.Split(namespace, ".")
	if _, isDomain := publicsuffix.PublicSuffix(labels[0]); !nested || !isDomain || len(labels) < 2 {
		return ""
	}
	if account, onGitHub := strings.CutPrefix(namespace, "io.github."); onGitHub {
		return "github.com/" + account
	}
	slices.Reverse(labels)
	return ownerOfAddress("https://" + strings.Join(labels, "."))
}
