package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestToolsThatBringInOthersMarkAList(t *testing.T) {
	for _, c := range []struct {
		name, description string
		partial           bool
	}{
		{"enable_toolset", "", true},
		{"enableToolGroup", "Turn a group on.", true},
		{"enable_tool_pack", "", true},
		{"ENABLE_TOOLS", "", true},
		{"load_tool_set", "", true},
		{"discover", "Discover and activate additional tool categories.", true},
		{"sign_in", "Sign in. The other tools become available afterwards.", true},
		{"open_panel", "Enable the developer tools of a page.", false},
		{"configure_agent", "Enable tools for an agent.", false},
		{"upload_file", "Upload a file for the other tools.", false},
		{"search_tools", "Search the available tools by name.", false},
	} {
		m := mustParse(t, fmt.Sprintf(`[{"name":%q,"description":%q}]`, c.name, c.description))
		if slices.Contains(m.Quirks, MaybePartial) != c.partial || (len(m.PartialReasons) == 1) != c.partial {
			t.Errorf("%s: quirks %q, reasons %q", c.name, m.Quirks, m.PartialReasons)
		}
	}
}

func TestThePrefilterAcceptsAllThatThePatternsDo(t *testing.T) {
	matched := 0
	for _, form := range []string{"enable %s", "activates more %s", "load %s", "unlock %s", "available %s", "makes %s available", "more %s become enabled"} {
		for _, noun := range []string{"tools", "toolset", "toolsets", "toolkit", "tool set", "tool groups", "tool pack", "tool category"} {
			phrase := fmt.Sprintf(form, noun)
			for _, spelled := range []string{phrase, strings.ToUpper(phrase), strings.ReplaceAll(phrase, " ", "_")} {
				if !matchesLoader(spelled, spelled) {
					continue
				}
				if matched++; !mayLoadTools(spelled) {
					t.Errorf("the prefilter drops %q", spelled)
				}
			}
		}
	}
	if matched < 90 {
		t.Errorf("only %d phrases match the patterns", matched)
	}
}
