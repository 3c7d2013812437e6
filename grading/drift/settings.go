package drift

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// causeOfEdit says who changed what a server lists of one tool. If the survey's settings
// differ, their effects cannot be told apart from the vendor's changes, so the vendor is not
// blamed.
func (c *comparison) causeOfEdit(p pair) grading.Cause {
	if len(c.settings) == 0 || c.onlyScannerDiffers() && c.editedByNewVersion(p) {
		return grading.ByVendor
	}
	return grading.BySettings
}

// onlyScannerDiffers reports whether the entry is the same for both captures, and
// they differ only in the release of mcpsurvey that made them.
func (c *comparison) onlyScannerDiffers() bool {
	was, now := c.was.Capture, *c.now.Capture
	if was.Settings.Method == now.Settings.Method {
		return false
	}
	now.Settings.Method, now.Settings.Capabilities = was.Settings.Method, was.Settings.Capabilities
	return len(now.SettingsChanged(was)) == 0
}

// editedByNewVersion reports whether two versions both list the tool, and define
// it differently. Another release of mcpsurvey can get a longer list from a
// server, but it changes a definition only by masking secrets in it.
func (c *comparison) editedByNewVersion(p pair) bool {
	if p.was == nil || p.now == nil || c.was.Version == c.now.Version {
		return false
	}
	return p.was.Hash != p.now.Hash && !strings.Contains(string(p.was.Source.Raw+p.now.Source.Raw), text.Mask)
}

// settingsNote is a sentence that names the settings that differ.
func (c *comparison) settingsNote() string {
	return "The survey's own settings differ: " + text.List(c.settings, 0) + "."
}
