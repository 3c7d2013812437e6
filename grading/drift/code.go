package drift

import "github.com/mcpsurvey/mcpsurvey/grading"

// codeChanged reports whether the code behind a tool differs between the two states. It is
// false unless both have an excerpt, and both excerpts were chosen in the same way.
func (c *comparison) codeChanged(p pair) bool {
	if p.was == nil || p.now == nil || !haveComparableCode(c.was, c.now) {
		return false
	}
	was, _ := c.was.Capture.Code.Excerpt(p.was.Name)
	now, _ := c.now.Capture.Code.Excerpt(p.now.Name)
	return was.Hash != "" && now.Hash != "" && was.Hash != now.Hash
}

func haveComparableCode(was, now *grading.Server) bool {
	hasCode := func(s *grading.Server) bool { return s.Capture != nil && s.Capture.Code != nil }
	return hasCode(was) && hasCode(now) && was.Capture.Code.Revision == now.Capture.Code.Revision
}
