package grading

import (
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestVendor(t *testing.T) {
	type origin = manifest.Origin
	g := newGrader(t, Options{})
	for _, c := range []struct {
		name, repository string
		origin           origin
		want             string
	}{
		{"s", "https://github.com/acme/shop", origin{Vendor: "Acme Ltd"}, "Acme Ltd"},
		{"s", "https://www.GitHub.com/Acme/shop/tree/main", origin{Kind: "npm", Package: "@other/shop"}, "github.com/acme"},
		{"s", "https://git.acme.co.uk/team/shop", origin{}, "acme.co.uk"},
		{"s", "https://git.corp/team/shop", origin{Kind: "npm", Package: "@acme/shop"}, "@acme"},
		{"s", "", origin{Kind: "go", Package: "github.com/acme/shop/cmd/shop"}, "github.com/acme"},
		{"s", "", origin{Kind: "oci", Package: "ghcr.io/acme/shop"}, "github.com/acme"},
		{"s", "", origin{Kind: "oci", Package: "acme/shop"}, "docker.io/acme"},
		{"s", "", origin{Kind: "oci", Package: "registry.internal/acme/shop"}, "s"},
		{"s", "", origin{Kind: "mcpb", Package: "https://github.com/acme/shop/releases/download/1/shop.mcpb"}, "github.com/acme"},
		{"io.github.Acme/shop", "", origin{Kind: "pypi", Package: "shop"}, "github.com/acme"},
		{"com.acme.mcp/shop", "", origin{Kind: "url", URL: "https://mcp.other.com"}, "acme.com"},
		{"s", "", origin{Kind: "url", URL: "https://mcp.acme.com/mcp?key=1"}, "acme.com"},
		{"s", "", origin{Kind: "url", URL: "https://acme.vercel.app/mcp"}, "acme.vercel.app"},
		{"s", "", origin{Kind: "url", URL: "http://10.0.0.7/mcp"}, "s"},
		{"team/shop", "", origin{Kind: "pypi", Package: "shop-mcp"}, "shop-mcp"},
	} {
		m := &manifest.Manifest{Server: c.name, Origin: c.origin, Release: manifest.Release{Repository: c.repository}}
		if got := g.Survey(Run{}, []*manifest.Manifest{m}).Public().Servers[0].Vendor; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
