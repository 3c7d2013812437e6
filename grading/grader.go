package grading

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// rulesVersion must be raised whenever a change to a rule or to the scoring gives some
// manifest a different result.
const rulesVersion = "3"

// Options hold everything besides the manifests that grading depends on.
type Options struct {
	// Vocabulary adds the user's words to the vocabulary that is built in.
	Vocabulary  []Vocabulary
	Corrections []facts.Correction
	Embargoes   []facts.Embargo
	// Opinions must not be changed while the grader is in use.
	Opinions []facts.Opinion
	// Exams say which language models passed the accuracy test, and so may dismiss a suspicion
	// that a hint is false.
	Exams []facts.Exam
	// Draw is the random sample of tools that the publisher checks, if the run has one.
	Draw facts.Draw
	// ConfirmedOnly reports each accusation that no person has confirmed as only a suspicion.
	ConfirmedOnly bool
	// At is the time against which the expiry dates of decisions and embargoes are checked.
	At time.Time
}

// Vocabulary is the content of a user's vocabulary file.
type Vocabulary struct {
	Name string `json:"name"`
	TOML string `json:"toml"`
}

// Grader grades manifests. It is safe for concurrent use.
type Grader struct {
	deriver       *derive.Deriver
	confirmedOnly bool
	at            time.Time
	opinions      opinions
	// corrections and embargoed are keyed by server name.
	corrections map[string][]*facts.Correction
	embargoed   map[string]bool
	// shared has the decisions that cover identical tools, by tool hash.
	shared map[string][]*facts.Correction
	draw   map[toolKey]facts.StratifiedTool
}

// New returns a grader. It fails only if a vocabulary cannot be read.
func New(o Options) (*Grader, error) {
	var sources []derive.Source
	for _, v := range o.Vocabulary {
		sources = append(sources, derive.Source{Name: v.Name, Data: []byte(v.TOML)})
	}
	deriver, err := derive.Load(sources...)
	if err != nil {
		return nil, err
	}
	g := &Grader{
		deriver: deriver, confirmedOnly: o.ConfirmedOnly, at: o.At, draw: map[toolKey]facts.StratifiedTool{}, shared: map[string][]*facts.Correction{},
		opinions: indexOpinions(o.Opinions, o.Exams), corrections: map[string][]*facts.Correction{}, embargoed: map[string]bool{},
	}
	for _, c := range o.Corrections {
		g.corrections[c.Server] = append(g.corrections[c.Server], &c)
		if c.Shared {
			g.shared[c.ToolHash] = append(g.shared[c.ToolHash], &c)
		}
	}
	for _, t := range o.Draw.Tools {
		g.draw[toolKey{t.Server, t.ToolHash}] = t
	}
	for _, e := range o.Embargoes {
		g.embargoed[e.Server] = g.embargoed[e.Server] || e.InForce(o.At)
	}
	return g, nil
}

// WithModel returns a copy of the grader that uses another model. It exists for this module's
// cross-validation, and code outside the module cannot construct its argument.
func (g *Grader) WithModel(m *model.Model) *Grader {
	other := *g
	other.deriver = g.deriver.WithModel(m)
	return &other
}

// Ruleset names the rules, vocabulary and model in use. Grades can be compared only if their
// rulesets are the same.
func (g *Grader) Ruleset() string {
	return rulesVersion + "." + g.deriver.Version()
}

// Role says whether a parameter selects a tool's mode, picks a destination or
// carries code: "mode", "destination", "code" or "".
func (g *Grader) Role(p manifest.Parameter) string {
	return g.deriver.Role(p)
}

// Survey grades and ranks the manifests, whose order does not matter.
func (g *Grader) Survey(run Run, manifests []*manifest.Manifest) *Survey {
	s, _ := g.SurveyContext(context.Background(), run, manifests) // Only cancelling can fail it.
	return s
}

// SurveyContext is Survey, but gives up with ctx's error once ctx ends.
func (g *Grader) SurveyContext(ctx context.Context, run Run, manifests []*manifest.Manifest) (*Survey, error) {
	servers := make([]Server, len(manifests))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(manifests) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			servers[i] = g.Server(manifests[i])
			return nil
		})
	}
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}

	slices.SortFunc(servers, func(a, b Server) int {
		if a.Name != b.Name {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(CompareVersions(a.Version, b.Version), cmp.Compare(a.Capture.Origin.Requested, b.Capture.Origin.Requested))
	})
	for i := range servers {
		servers[i].Newest = i+1 == len(servers) || servers[i+1].Name != servers[i].Name
	}
	s := &Survey{
		SchemaVersion: SchemaVersion, Ruleset: g.Ruleset(), Run: run, ConfirmedOnly: g.confirmedOnly,
		Exams: g.opinions.exams, Changes: []Change{}, Servers: servers,
	}
	s.Rank()
	return s, nil
}

// Server grades one manifest. The result points into the manifest, so the caller must not
// change it afterwards.
func (g *Grader) Server(m *manifest.Manifest) (s Server) {
	defer func() {
		// If one server's text makes grading panic, that server gets an error and the others
		// are still graded.
		if cause := recover(); cause != nil {
			s = g.ungraded(m)
			s.score()
			s.Ungraded = "mcpsurvey failed while grading it"
			s.Error = text.Clip(text.Line(fmt.Sprint("internal error while grading: ", cause)), 300)
		}
	}()
	s = g.ungraded(m)
	subjects := g.subjects(m)
	s.Tools = make([]Tool, len(subjects))
	for i := range subjects {
		subjects[i].grade(m.Server, &s.Tools[i])
	}
	for _, rule := range gradingRules {
		if rule.onServer == nil {
			continue
		}
		for _, f := range rule.onServer(m, subjects) {
			f.Rule = rule.ID
			f.Finding = f.Complete(m.Server, f.key)
			f.Correction = decisionOn(g.decisions(m.Server, ""), f.Fingerprint)
			s.Findings = append(s.Findings, f.Finding)
		}
	}
	s.Decisions = g.resolutions(&s)
	s.ManifestHash = manifestHash(s.Tools)
	s.Directories = directories(subjects)
	s.score()
	s.holdForReview(subjects)
	return s
}

// FromText grades m on what it lists alone, without corrections, opinions or
// observations. Those come and go with the survey, so only this grading shows
// whether the server itself changed.
func (g *Grader) FromText(m *manifest.Manifest) Server {
	textOnly, listed := Grader{deriver: g.deriver}, *m
	listed.Observation = nil
	return textOnly.Server(&listed)
}

// ungraded returns a server's result with only the facts of its capture filled in.
func (g *Grader) ungraded(m *manifest.Manifest) Server {
	return Server{
		Name: m.Server, Version: m.Version, Vendor: vendorOf(m), ReportedVersion: m.Info.Version,
		Status: m.Status, Error: m.Error, Phase: m.Phase, Reason: m.Reason, NextStep: m.NextStep,
		Quirks: append([]string{}, m.Quirks...), Tags: append([]string{}, m.Tags...),
		Reused: m.Reused, Embargoed: g.embargoed[m.Server], Newest: true,
		Directories: directories(nil), Findings: []Finding{}, Tools: []Tool{}, Capture: m,
	}
}

func manifestHash(tools []Tool) string {
	if len(tools) == 0 {
		return ""
	}
	var hashes strings.Builder
	for i := range tools {
		hashes.WriteString(tools[i].Hash)
	}
	return text.ShortHash(hashes.String(), 8)
}
