package grading

import (
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func published(m *manifest.Manifest) *Server {
	return &(&Survey{Servers: []Server{{Capture: m}}}).Public().Servers[0]
}

func TestPublishedCausesClaimNoMoreThanIsKnown(t *testing.T) {
	for _, c := range []struct {
		status      manifest.Status
		phase, want string
	}{
		{manifest.InstallFailed, "install", "The scan could not fetch or install the package."},
		{manifest.TooLarge, "install", "The scan could not fetch or install the package."},
		{manifest.NeedsConfig, "config", "The scan's own entry for it was incomplete, so it was not tried."},
		{manifest.LaunchFailed, "config", "The scan's own entry for it was incomplete, so it was not tried."},
		{manifest.Timeout, "list", "It had not listed its tools in the time allowed."},
		{manifest.Cancelled, "install", "The scan was stopped before it was captured."},
	} {
		if got := published(&manifest.Manifest{Status: c.status, Phase: c.phase, Error: "404 for /srv/x"}).Error; got != c.want {
			t.Errorf("%s in %s is published as %q", c.status, c.phase, got)
		}
	}
}

func TestAMissingPackageIsNotBlamedOnScripts(t *testing.T) {
	if got := published(&manifest.Manifest{Status: manifest.InstallFailed, Reason: "not-found"}).Error; got != "No such package or version was found." {
		t.Errorf("it is published as %q", got)
	}
}

func TestPublishedArgumentsHaveNoValuesOrPaths(t *testing.T) {
	for _, c := range []struct{ kind, args, want string }{
		{"npm", "server start --org acme --read-only --transport stdio", "server start --org VALUE --read-only --transport stdio"},
		{"npm", `. /home/ada C:\Users\ada data/ada.db ada.db acme`, ". PATH PATH PATH VALUE VALUE"},
		{"pypi", "--root=~/ada --key=${KEY} --key=${KEY:-ada} -pHunter2 postgres://db/ada OWNER=ada", "--root=PATH --key=${KEY} --key=VALUE VALUE VALUE VALUE"},
		{"command", "ada serve --port {port}", "PROGRAM serve --port {port}"},
	} {
		once := published(&manifest.Manifest{Origin: manifest.Origin{Kind: c.kind, Command: strings.Fields(c.args)}})
		for _, got := range [][]string{once.Capture.Origin.Command, once.Arguments()} {
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s is published as %q", c.args, got)
			}
		}
	}
}

func TestOnlyPublicPackagesAreNamed(t *testing.T) {
	for _, c := range []struct{ kind, name, want string }{
		{"mcpb", "/home/ada/shop.mcpb", ""},
		{"mcpb", "https://example.com/shop.mcpb?signature=x", "https://example.com/shop.mcpb"},
		{"oci", "localhost:5000/shop", ""},
		{"oci", "acme/shop", "acme/shop"},
		{"go", "git.corp/shop/cmd/x", ""},
		{"go", "example.com/shop", "example.com/shop"},
	} {
		if got := published(&manifest.Manifest{Origin: manifest.Origin{Kind: c.kind, Package: c.name}}).Capture.Origin.Package; got != c.want {
			t.Errorf("%s is published as %q", c.name, got)
		}
	}
}

func TestConfirmedOnlyPassesNoJudgementOnAnOpenFinding(t *testing.T) {
	tools := []Tool{{Name: "x", Effect: "destructive", Findings: []Finding{{Rule: "suspected-hint"}, {Rule: "egress"}, {Rule: "invalid-hint"}}}}
	s := &Survey{
		ConfirmedOnly: true, Servers: []Server{{Name: "s", Capture: &manifest.Manifest{}, Tools: tools, Counts: Counts{Leads: 1}}},
		Changes: []Change{
			{Server: "s", Tool: "x", Kind: "hint-relaxed", Regression: true, Detail: "Its effect is destructive."},
			{Server: "s", Tool: "x", Kind: "verdict-worsened"}, {Server: "s", Tool: "y", Kind: "stale-label", Regression: true},
		},
	}
	public := s.Public()
	if got := public.Servers[0]; len(got.Tools[0].Findings) != 1 || got.Tools[0].Findings[0].Rule != "invalid-hint" || got.Tools[0].Effect != "unknown" || got.Counts.Leads != 1 {
		t.Errorf("got %+v", got)
	}
	if c := public.Changes; len(c) != 2 || c[0].Regression || strings.Contains(c[0].Detail, "destructive") || !c[1].Regression {
		t.Errorf("the changes are %+v", c)
	}
	if !tools[0].Findings[0].Lead() || tools[0].Effect != "destructive" {
		t.Error("the private survey was changed")
	}
}
