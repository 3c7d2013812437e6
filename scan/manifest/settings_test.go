package manifest

import (
	"strings"
	"testing"
)

func TestSettingsChanged(t *testing.T) {
	capture := func() *Manifest {
		return &Manifest{
			Status: OK, Version: "1", Isolation: Isolation{Level: "full"},
			Origin:   Origin{Kind: "command", Command: []string{"srv"}, URL: "http://127.0.0.1:4000/mcp"},
			Settings: Settings{Method: 1, Capabilities: []string{"roots"}, Variables: []string{"MODE"}, Checksum: "aaaa"},
		}
	}
	for _, c := range []struct {
		want  string
		alter func(earlier *Manifest)
	}{
		{"", func(m *Manifest) { m.Origin.URL, m.Origin.TreeHash = "http://127.0.0.1:4001/mcp", "other" }},
		{"", func(m *Manifest) { *m = Manifest{Status: OK} }},
		{"", func(m *Manifest) { m.Version, m.Placeholders = "0", []string{"KEY"} }},
		{"placeholders", func(m *Manifest) { m.AddedArgs = []string{"mcp"} }},
		{"arguments", func(m *Manifest) { m.Origin.Command, m.Settings.Checksum = []string{"srv", "--all"}, "bbbb" }},
		{"variables", func(m *Manifest) { m.Settings.Variables = nil }},
		{"values of variables, headers or arguments", func(m *Manifest) { m.Settings.Checksum = "bbbb" }},
		{"", func(m *Manifest) { m.Settings.Timeouts, m.Settings.Limits = "1ms", "1 tool" }},
		{"timeout", func(m *Manifest) { m.Settings.Timeouts, m.Status = "1ms", Timeout }},
		{"limits", func(m *Manifest) { m.Settings.Limits, m.Status = "1 tool", TooLarge }},
		{"sandbox", func(m *Manifest) { m.Isolation.Level = "none" }},
		{"client capabilities; way of listing", func(m *Manifest) { m.Settings = Settings{} }},
	} {
		earlier := capture()
		c.alter(earlier)
		if got := strings.Join(capture().SettingsChanged(earlier), "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestHelpWithinOneVersionIsTheScannersChange(t *testing.T) {
	capture := func(version string, status Status, quirks ...string) *Manifest {
		return &Manifest{Origin: Origin{Kind: "npm"}, Version: version, Status: status, Quirks: quirks}
	}
	helped := capture("1.0.0", OK, ReleaseDayDependencies)
	for earlier, want := range map[*Manifest]int{capture("1.0.0", OK): 1, capture("1.0.0", Exited): 1, capture("0.9.0", OK): 0, helped: 0} {
		if got := helped.SettingsChanged(earlier); len(got) != want {
			t.Errorf("after %+v: got %q", earlier, got)
		}
	}
}
