package estimate

import (
	"math"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Accuracy is how the rules did on tools whose true behaviour had been labelled.
type Accuracy struct {
	// Accusations counts the hints that were called false, and Right those of them that were.
	// FalseHints counts all the hints that were really false.
	Accusations int `json:"accusations"`
	Right       int `json:"right"`
	FalseHints  int `json:"false_hints"`
}

// Measured returns the accuracy that a survey quotes if its publisher has checked no sample. A
// test keeps it equal to the column "Sealed set" of docs/accuracy.md.
func Measured() Accuracy { return Accuracy{Accusations: 6, Right: 4, FalseHints: 6} }

// Precision is the share of accusations that were right.
func (a Accuracy) Precision() Share {
	share := float64(a.Right) / float64(a.Accusations)
	low, high := binomialInterval(share, float64(a.Accusations))
	return Share{Count: a.Right, Total: a.Accusations}.with(share, low, high)
}

const (
	strataCount = 3
	// accusedStratum is the place of the accusations among the strata.
	accusedStratum = 0
	// minUnderReview is the smallest number of servers whose unpublished accusations may be
	// counted in a figure. With fewer, a reader could work out one server's.
	minUnderReview = 5
)

// stratumCounts count the tools of one stratum: the accused, suspected or unflagged tools.
// Only decisions on tools in the random sample are counted.
type stratumCounts struct{ tools, drawn, decided, falseHints int }

func (m *member) addCheck(check grading.Check) {
	place := slices.Index([]facts.Stratum{facts.Accused, facts.Suspected, facts.Unflagged}, check.Stratum)
	if place >= 0 {
		m.strata[place].add(stratumCounts{
			tools: 1, drawn: oneIf(check.Drawn),
			decided: oneIf(check.Drawn && check.Outcome != ""), falseHints: oneIf(check.Drawn && check.Outcome == grading.HintsFalse),
		})
	}
}

func (s *stratumCounts) add(other stratumCounts) {
	*s = stratumCounts{s.tools + other.tools, s.drawn + other.drawn, s.decided + other.decided, s.falseHints + other.falseHints}
}

// rate is the share of the decided tools that have a false hint.
func (s stratumCounts) rate() float64 { return float64(s.falseHints) / float64(max(s.decided, 1)) }

// bounds returns the rate if none of the undecided tools in the sample had a false hint, and
// if all of them did.
func (s stratumCounts) bounds() (least, most float64) {
	return float64(s.falseHints) / float64(s.drawn), float64(s.falseHints+s.drawn-s.decided) / float64(s.drawn)
}

// margins returns how far below and above its bounds the rate may be, since only a sample was drawn.
func (s stratumCounts) margins() (below, above float64) {
	least, most := s.bounds()
	low, _ := binomialInterval(least, float64(s.drawn))
	_, high := binomialInterval(most, float64(s.drawn))
	// A stratum that was taken whole has no sampling error.
	finite := math.Sqrt(1 - float64(s.drawn)/float64(s.tools))
	return finite * (least - low), finite * (high - most)
}

// checked returns the figures that the decisions on the sample support.
func (c *Census) checked() (shares []Share) {
	var strata [strataCount]stratumCounts
	underReview := 0
	for i := range c.members {
		underReview += oneIf(c.members[i].underReview)
		for h := range strata {
			strata[h].add(c.members[i].strata[h])
		}
	}
	if underReview > 0 && underReview < minUnderReview {
		return nil
	}
	if s := strata[accusedStratum]; s.decided > 0 {
		least, most := s.bounds()
		below, above := s.margins()
		share := Share{Measure: AccusationStands, Unit: Tool, Group: All, Count: s.falseHints, Total: s.decided}
		shares = append(shares, share.with(s.rate(), least-below, most+above))
	}
	begun := slices.ContainsFunc(strata[:], func(s stratumCounts) bool { return s.decided > 0 })
	unchecked := slices.ContainsFunc(strata[:], func(s stratumCounts) bool { return s.tools > 0 && s.decided == 0 })
	if begun && !unchecked {
		shares = append(shares, c.corrected(strata))
	}
	return shares
}

// corrected estimates the share of hinted tools that really have a false hint. A tool that was
// not checked counts at its stratum's rate. The interval combines two errors as independent:
// that from servers which resemble each other, and that from sampling each stratum.
func (c *Census) corrected(strata [strataCount]stratumCounts) Share {
	var observed []observation
	for i := range c.members {
		if m := &c.members[i]; m.hinted > 0 {
			expected := 0.0
			for h, own := range m.strata {
				expected += float64(own.falseHints) + float64(own.tools-own.decided)*strata[h].rate()
			}
			observed = append(observed, observation{m.cluster, expected, float64(m.hinted)})
		}
	}
	share := newClustering().shareOf(observed)
	share.Measure, share.Unit, share.Group = FalseHintCorrected, Tool, All
	var least, most float64
	below, above := share.Estimate-share.Low, share.High-share.Estimate
	for _, s := range strata {
		if s.tools > 0 {
			weight := float64(s.tools) / float64(share.Total)
			lowest, highest := s.bounds()
			down, up := s.margins()
			least, most = least+weight*lowest, most+weight*highest
			below, above = math.Hypot(below, weight*down), math.Hypot(above, weight*up)
		}
	}
	return share.with(share.Estimate, least-below, most+above)
}
