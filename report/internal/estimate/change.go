package estimate

import (
	"math"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Change is how one share moved between two published surveys, over the servers that both
// captured.
type Change struct {
	Measure Measure
	Unit    Unit
	// Was and Now are shares. Noise is the largest difference between them that a few
	// vendors or one template could explain.
	Was, Now, Noise float64
}

// ExceedsNoise reports whether the change is large and widespread enough to be a trend.
func (c Change) ExceedsNoise() bool { return math.Abs(c.Now-c.Was) > c.Noise }

// Panel holds the servers that two published surveys both captured. The zero value is ready to
// use.
type Panel struct{ was, now []member }

// Add records one server as the earlier and the later survey have it. A tool that did not
// change takes its later verdict in both, so that the survey's own rules and decisions do not
// count as a change.
func (p *Panel) Add(was, now *grading.Server) {
	verdicts := map[string]grading.Verdict{}
	for i := range now.Tools {
		verdicts[now.Tools[i].Hash] = now.Tools[i].Verdict
	}
	earlier := member{captured: true}
	for _, tool := range was.Tools {
		if verdict, unchanged := verdicts[tool.Hash]; unchanged {
			tool.Verdict = verdict
		}
		earlier.addTool(&tool)
	}
	p.was, p.now = append(p.was, earlier), append(p.now, memberOf(now))
}

// Servers is the number of servers in the panel.
func (p *Panel) Servers() int { return len(p.now) }

// Changes compares the main shares. The later issue's figures give the vendors and families.
func (p *Panel) Changes(later *Figures) (changes []Change) {
	for _, measure := range []Measure{FalseHint, MissingHint, Hinted} {
		for _, unit := range []Unit{Server, Tool} {
			was, now := make([]observation, len(p.now)), make([]observation, len(p.now))
			for i := range p.now {
				was[i].cluster = later.clusters[p.now[i].name]
				now[i].cluster = was[i].cluster
				was[i].count, was[i].total = p.was[i].tally(measure, unit)
				now[i].count, now[i].total = p.now[i].tally(measure, unit)
			}
			if change, ok := compare(was, now); ok {
				change.Measure, change.Unit = measure, unit
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// compare returns the two shares, and how large a difference chance could explain. It splits
// the difference into each server's part, and sums the parts by vendor and by family. Without
// a trend, each sum would be as likely to be negative as positive, so the variance of the
// difference is the sum of their squares.
func compare(was, now []observation) (change Change, ok bool) {
	wasCount, wasTotal := sum(was)
	nowCount, nowTotal := sum(now)
	if wasTotal == 0 || nowTotal == 0 {
		return change, false
	}
	pooled := (wasCount + nowCount) / (wasTotal + nowTotal)
	parts, moved := make([]observation, len(now)), map[int32]bool{}
	for i := range now {
		part := (now[i].count-pooled*now[i].total)/nowTotal - (was[i].count-pooled*was[i].total)/wasTotal
		if parts[i] = (observation{cluster: now[i].cluster, count: part}); now[i] != was[i] {
			moved[now[i].vendor] = true
		}
	}
	clusters := newClustering()
	clusters.group(parts)
	variance := clusters.variance(func(merged []observation) (squares float64) {
		for _, c := range merged {
			squares += square(c.count)
		}
		return squares
	})
	noise := studentQuantile(float64(max(len(moved)-1, 1))) * math.Sqrt(variance)
	return Change{Was: wasCount / wasTotal, Now: nowCount / nowTotal, Noise: min(noise, 1)}, true
}
