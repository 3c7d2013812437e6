package grants

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// powers lists what a caller can choose, one value at a time, so that a wider
// tool has a power that the narrower one lacks.
func (j *judge) powers(t *grading.Tool) []string {
	var powers []string
	for _, p := range t.Source.Schema().Parameters {
		role := j.Grader.Role(p)
		if role == "" {
			continue
		}
		if len(p.Enum) == 0 {
			powers = append(powers, role+" "+p.Path)
		}
		for _, value := range p.Enum {
			powers = append(powers, role+" "+p.Path+" = "+value)
		}
	}
	return powers
}

// toolDrift compares the tools of a server that was reviewed on both sides.
func (j *judge) toolDrift(s *facts.Server, p policy, capture *grading.Server, now Review) {
	at := slices.IndexFunc(j.Before.Reviewed, func(r Review) bool { return r.Host == s.Host && r.Server == s.Name })
	if at < 0 {
		return
	}
	before := map[string]Tool{}
	for _, t := range j.Before.Reviewed[at].Tools {
		before[t.Name] = t
	}
	oldPolicy := j.was.policy(s.Host, s.Name)
	for i, tool := range now.Tools {
		// A tool with the same hash can differ only through today's ruleset.
		was, existed := before[tool.Name]
		if !tool.Unasked || was.Hash == tool.Hash {
			continue
		}
		graded := &capture.Tools[i]
		// If the old rules would have asked, it is the rules that widened, and that is reported already.
		_, wouldHaveRun := oldPolicy.unasked(graded)
		var gain string
		switch {
		case !existed && wouldHaveRun && tool.Effect != "read":
			gain = "is new, and its effect is " + tool.Effect
		case !existed:
		case !was.Unasked && wouldHaveRun && tool.Effect != "read":
			gain = "no longer prompts, because its hints changed"
		default:
			gain = gained(was, tool)
		}
		if gain != "" {
			why, _ := p.unasked(graded)
			j.widened("permission-expanded", ofTool(s, why, graded), "The approved tool "+quote(tool.Name)+" on "+quote(s.Name)+" "+gain+".")
		}
	}
}

func gained(was, now Tool) string {
	harm := map[string]int{"additive": 1, "modify": 2, "send": 2, "destructive": 3, "execute": 4}
	switch {
	case harm[now.Effect] > harm[was.Effect] || now.Effect == "send" && was.Effect == "modify":
		return "went from " + was.Effect + " to " + now.Effect
	case now.Reach == "open" && was.Reach != "open", now.Reach == "service" && was.Reach == "closed":
		return "reaches further: from " + was.Reach + " to " + now.Reach
	}
	had := map[string]bool{}
	for _, power := range was.Powers {
		had[power] = true
	}
	var added []string
	for _, power := range now.Powers {
		unlimited, _, _ := strings.Cut(power, " = ")
		// One more way of reading is not more power.
		if !had[power] && !had[unlimited] && (now.Effect != "read" || !strings.HasPrefix(power, "mode ")) {
			role, parameter, _ := strings.Cut(power, " ")
			added = append(added, "the "+role+" "+quote(parameter))
		}
	}
	if len(added) == 0 {
		return ""
	}
	return "now accepts " + text.List(added, mostListed)
}
