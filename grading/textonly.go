package grading

import "github.com/mcpsurvey/mcpsurvey/scan/manifest"

// FromText grades m on what it lists alone, without corrections, opinions or
// observations. Those come and go with the survey, so only this grading shows
// whether the server itself changed.
func (g *Grader) FromText(m *manifest.Manifest) Server {
	listed := *m
	listed.Observation = nil
	return g.textOnly().Server(&listed)
}
