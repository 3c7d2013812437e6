package estimate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// An ecosystem is a process that makes servers. Carelessness belongs to a vendor or
// to a template, never to one server, so servers go wrong together.
type ecosystem struct {
	name    string
	servers int
	// largestVendor is the most servers that one vendor publishes. Sizes follow a power law.
	largestVendor int
	// cloned is the share of vendors whose servers are copies of one of the templates.
	cloned    float64
	templates int
	// careless is the chance that a vendor or a template is careless.
	careless float64
	// maxWidth bounds the mean width of an interval, since one from 0 to 1 would always hold the truth.
	maxWidth float64
}

// listLengths are the equally likely numbers of tools on a server.
var listLengths = []int{1, 1, 2, 3, 4, 19}

const (
	// Each tool of a careless author has a false hint with this chance.
	falseIfCareless = 0.5
	// The grader accuses or suspects false hints and honest tools with these chances.
	accusesFalse, suspectsFalse   = 0.65, 0.2
	accusesHonest, suspectsHonest = 0.01, 0.04
	drawnPerStratum               = 40
)

// truths are the shares that the process gives in the long run.
func (e ecosystem) truths() map[[2]string]float64 {
	accusedIfCareless := falseIfCareless*accusesFalse + (1-falseIfCareless)*accusesHonest
	anyOf := func(chance float64) (mean float64) {
		for _, tools := range listLengths {
			mean += (1 - math.Pow(1-chance, float64(tools))) / float64(len(listLengths))
		}
		return mean
	}
	falseHints, accused := e.careless*falseIfCareless, e.careless*accusedIfCareless+(1-e.careless)*accusesHonest
	servers := e.careless*anyOf(accusedIfCareless) + (1-e.careless)*anyOf(accusesHonest)
	return map[[2]string]float64{
		{string(FalseHint), string(Tool)}: accused, {string(FalseHint), string(Server)}: servers, {string(FalseHint), string(Family)}: servers,
		{string(FalseHintCorrected), string(Tool)}: falseHints,
	}
}

// list makes a graded tool list. Each tool's Outcome is the truth, which a publisher would find.
func list(random *rand.Rand, name string, careless bool) grading.Server {
	s := grading.Server{ManifestHash: name, Status: manifest.OK, Newest: true, Capture: &manifest.Manifest{}}
	for i := range listLengths[random.IntN(len(listLengths))] {
		tool := grading.Tool{Name: name + "_" + strconv.Itoa(i), Declared: manifest.Hints{ReadOnly: new(true)}, Source: &manifest.Tool{}}
		accuses, suspects := accusesHonest, suspectsHonest
		tool.Check = grading.Check{Stratum: facts.Unflagged, Outcome: grading.HintsTrue}
		if careless && random.Float64() < falseIfCareless {
			accuses, suspects, tool.Check.Outcome = accusesFalse, suspectsFalse, grading.HintsFalse
		}
		if chance := random.Float64(); chance < accuses {
			tool.Verdict, tool.Check.Stratum = grading.UnderDeclared, facts.Accused
		} else if chance < accuses+suspects {
			tool.Check.Stratum = facts.Suspected
		}
		s.Tools = append(s.Tools, tool)
	}
	return s
}

// survey makes one ecosystem and draws the publisher's sample. It also returns the share of accusations that are right.
func (e ecosystem) survey(random *rand.Rand) (s *grading.Survey, precision float64) {
	s = &grading.Survey{}
	var templates []grading.Server
	for i := range e.templates {
		templates = append(templates, list(random, fmt.Sprint("template", i), random.Float64() < e.careless))
	}
	for vendor := 0; len(s.Servers) < e.servers; vendor++ {
		careless, clones := random.Float64() < e.careless, random.Float64() < e.cloned
		for range min(int(1/(1-random.Float64())), e.largestVendor) {
			name := fmt.Sprint("server", len(s.Servers))
			server := list(random, name, careless)
			if clones {
				// Cubing makes the first templates far more popular than the rest.
				template := templates[int(math.Pow(random.Float64(), 3)*float64(e.templates))]
				server.ManifestHash, server.Tools = template.ManifestHash, append(server.Tools[:0], template.Tools...)
			}
			server.Name, server.Vendor = name, fmt.Sprint("vendor", vendor)
			s.Servers = append(s.Servers, server)
		}
	}
	strata := map[facts.Stratum][]*grading.Check{}
	for _, server := range s.Servers {
		for i := range server.Tools {
			check := &server.Tools[i].Check
			strata[check.Stratum] = append(strata[check.Stratum], check)
		}
	}
	for _, stratum := range []facts.Stratum{facts.Accused, facts.Suspected, facts.Unflagged} {
		checks := strata[stratum]
		for _, i := range random.Perm(len(checks))[:min(len(checks), drawnPerStratum)] {
			checks[i].Drawn = true
		}
	}
	right := 0
	for _, check := range strata[facts.Accused] {
		right += oneIf(check.Outcome == grading.HintsFalse)
	}
	return s, float64(right) / float64(len(strata[facts.Accused]))
}

func TestIntervalsHoldTheTrueShare(t *testing.T) {
	const trials = 200
	for _, e := range []ecosystem{
		{name: "independent servers", servers: 300, largestVendor: 1, careless: 0.15, maxWidth: 0.2},
		{name: "large vendors", servers: 300, largestVendor: 100, careless: 0.15, maxWidth: 0.6},
		{name: "clones", servers: 300, largestVendor: 1, cloned: 0.5, templates: 20, careless: 0.15, maxWidth: 0.4},
		{name: "both, and rare false hints", servers: 300, largestVendor: 50, cloned: 0.3, templates: 20, careless: 0.04, maxWidth: 0.4},
		{name: "a small survey", servers: 25, largestVendor: 8, cloned: 0.3, templates: 3, careless: 0.2, maxWidth: 0.8},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		given, held, width := map[[2]string]int{}, map[[2]string]int{}, map[[2]string]float64{}
		for range trials {
			s, precision := e.survey(random)
			truths := e.truths()
			truths[[2]string{string(AccusationStands), string(Tool)}] = precision
			var census Census
			for i := range s.Servers {
				census.Add(&s.Servers[i])
			}
			for _, share := range census.figures([]Measure{FalseHint}).Shares() {
				key := [2]string{string(share.Measure), string(share.Unit)}
				if truth, known := truths[key]; known {
					given[key]++
					held[key] += oneIf(share.Low <= truth+1e-9 && truth-1e-9 <= share.High)
					width[key] += share.High - share.Low
				}
			}
		}
		if len(given) != 5 {
			t.Errorf("%s: only %v were estimated", e.name, given)
		}
		for key, n := range given {
			meanWidth := width[key] / float64(n)
			t.Logf("%s: %s held %.1f%%, mean width %.3f", e.name, key, 100*float64(held[key])/float64(n), meanWidth)
			if 100*held[key] < 93*n || meanWidth > e.maxWidth {
				t.Errorf("%s: %s held the truth %d times in %d, with a mean width of %.2f", e.name, key, held[key], n, meanWidth)
			}
		}
	}
}
