package manifest

import (
	"fmt"
	"slices"
	"testing"
)

func TestToolsThatBringInOthersMarkAList(t *testing.T) {
	for _, c := range []struct {
		name, description string
		partial           bool
	}{
		{"enable_toolset", "", true},
		{"enableToolGroup", "Turn a group on.", true},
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
