package triage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Draw takes a random sample of size tools from the servers' newest versions. The servers must
// have been graded without an earlier sample. Each stratum (accused, suspected and unflagged
// tools) gets a third of the sample, and one that is too small for its share leaves the rest
// to the others.
//
// Each tool gets a hash of the seed, its server and its content, and the tools with the lowest
// hashes are drawn. So a larger sample contains a smaller one, and the next run's sample keeps
// most of the tools that have not changed, whose decisions still hold.
func Draw(servers iter.Seq[*grading.Server], size int, seed string) facts.Draw {
	type candidate struct {
		facts.StratifiedTool
		lot [sha256.Size]byte
	}
	strata := map[facts.Stratum][]candidate{}
	for s := range servers {
		// The clone keeps a candidate from holding its server's whole capture in memory.
		name := strings.Clone(s.Name)
		for i := range s.Tools {
			if t := &s.Tools[i]; s.Newest && t.Check.Stratum != "" {
				strata[t.Check.Stratum] = append(strata[t.Check.Stratum], candidate{
					facts.StratifiedTool{Server: name, ToolHash: t.Hash, Stratum: t.Check.Stratum},
					sha256.Sum256(fmt.Appendf(nil, "%q %q %s", seed, s.Name, t.Hash)),
				})
			}
		}
	}
	for stratum, candidates := range strata {
		slices.SortFunc(candidates, func(a, b candidate) int { return bytes.Compare(a.lot[:], b.lot[:]) })
		// A server may list one tool twice, and the draw can record it only once.
		strata[stratum] = slices.Compact(candidates)
	}
	order, shares, left := []facts.Stratum{facts.Accused, facts.Suspected, facts.Unflagged}, map[facts.Stratum]int{}, size
	for dealt := true; dealt; {
		dealt = false
		for _, stratum := range order {
			if left > 0 && shares[stratum] < len(strata[stratum]) {
				shares[stratum]++
				left, dealt = left-1, true
			}
		}
	}
	draw := facts.Draw{Size: size, Seed: seed}
	for _, stratum := range order {
		for i, c := range strata[stratum] {
			if c.Drawn = i < shares[stratum]; c.Drawn || stratum != facts.Unflagged {
				draw.Tools = append(draw.Tools, c.StratifiedTool)
			}
		}
	}
	return draw
}
