package drift

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// configurationChanged is the kind of every difference that the survey's own
// settings may have caused. Nothing tells those from the vendor's, and blaming a
// vendor costs more than missing a regression.
const configurationChanged = "configuration-changed"

// settingsNote says how the survey treated the two captures differently, if it did.
func (s step) settingsNote() string {
	changed := s.to.Capture.SettingsChanged(s.from.Capture)
	if len(changed) == 0 {
		return ""
	}
	return "The survey's own settings differ: " + text.List(changed, 0) + "."
}

// ours returns the step with everything that it finds put down to the survey.
func (s step) ours() step {
	s.bySurvey = true
	return s
}

// vendorsEdit reports whether a tool's change is the vendor's although the
// settings differ: a new version edited it, and all that differs on our side is
// that the earlier capture is from a release which recorded no settings. Without
// this, a gate on such a capture would pass for good.
func (s step) vendorsEdit(p pair) bool {
	was, now := s.from.Capture, *s.to.Capture
	if p.was == nil || p.now == nil || p.was.Hash == p.now.Hash || was.Version == now.Version || was.Settings.Method != 0 {
		return false
	}
	now.Settings = manifest.Settings{}
	masked := strings.Contains(string(p.was.Source.Raw)+string(p.now.Source.Raw), text.Mask)
	return !masked && len(now.SettingsChanged(was)) == 0
}
