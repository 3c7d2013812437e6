package scan

import (
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestSettingsShowThatValuesDifferWithoutHoldingThem(t *testing.T) {
	with := func(value string) *manifest.Manifest {
		e := remoteAt("hosted", "https://mcp.example.com/")
		e.Headers, e.Unset = map[string]string{"X-Toolsets": value}, []string{"STOPS_THE_CAPTURE"}
		return runOne(t, e)
	}
	first, again, other := with("repositories"), with("repositories"), with("issues")
	if len(again.SettingsChanged(first)) > 0 || len(other.SettingsChanged(first)) != 1 || strings.Contains(string(encode(t, first)), "repositories") {
		t.Errorf("%+v and %+v", first.Settings, other.Settings)
	}
}
