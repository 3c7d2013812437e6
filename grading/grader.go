package grading

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// rulesVersion rises whenever a rule or the scoring changes what a manifest earns.
const rulesVersion = "1"

// Options are everything besides the manifests that a survey rests on.
type Options struct {
	// Vocabulary adds to the embedded one.
	Vocabulary  []Vocabulary
	Corrections []facts.Correction
	Embargoes   []facts.Embargo
	Opinions    []facts.Opinion
	// ConfirmedOnly turns each accusation that no person has confirmed into a lead.
	ConfirmedOnly bool
	// At is the instant at which the expiry of corrections and embargoes is judged.
	At time.Time
}

// Vocabulary is the content of a user's vocabulary file.
type Vocabulary struct {
	Name string `json:"name"`
	TOML string `json:"toml"`
}

// Grader grades manifests. It is safe for concurrent use.
type Grader struct {
	vocabulary  *derive.Vocabulary
	corrections map[string][]*facts.Correction
	embargoed   map[string]bool
}

// New fails only on a vocabulary that cannot be read.
func New(o Options) (*Grader, error) {
	var sources []derive.Source
	for _, v := range o.Vocabulary {
		sources = append(sources, derive.Source{Name: v.Name, Data: []byte(v.TOML)})
	}
	vocabulary, err := derive.Load(sources...)
	if err != nil {
		return nil, err
	}
	g := &Grader{vocabulary, map[string][]*facts.Correction{}, map[string]bool{}}
	inForce := func(end time.Time) bool { return end.IsZero() || o.At.Before(end) }
	for _, c := range o.Corrections {
		if inForce(c.Expires) {
			g.corrections[c.Server] = append(g.corrections[c.Server], &c)
		}
	}
	for _, e := range o.Embargoes {
		g.embargoed[e.Server] = g.embargoed[e.Server] || inForce(e.Until)
	}
	return g, nil
}

// Ruleset names the rules and vocabulary in use. Grades compare only within one.
func (g *Grader) Ruleset() string {
	return rulesVersion + "." + g.vocabulary.Version()
}

// Role says whether a parameter selects a tool's mode, picks a destination or
// carries code: "mode", "destination", "code" or "".
func (g *Grader) Role(p manifest.Parameter) string {
	return g.vocabulary.Risky(p)
}

// Survey grades and ranks the manifests, whose order does not matter.
func (g *Grader) Survey(run Run, manifests []*manifest.Manifest) *Survey {
	s, _ := g.SurveyContext(context.Background(), run, manifests) // Only cancelling can fail it.
	return s
}

// SurveyContext is Survey, but gives up with ctx's error once ctx ends.
func (g *Grader) SurveyContext(ctx context.Context, run Run, manifests []*manifest.Manifest) (*Survey, error) {
	servers := make([]Server, len(manifests))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(manifests)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(manifests)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				servers[i] = g.Server(manifests[i])
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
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
	rank(servers)
	return &Survey{
		SchemaVersion: SchemaVersion, Ruleset: g.Ruleset(), Run: run,
		Changes: []Change{}, Servers: servers,
	}, nil
}

// Server grades one manifest, which the result goes on pointing into.
func (g *Grader) Server(m *manifest.Manifest) Server {
	s := Server{
		Name: m.Server, Version: m.Version, ReportedVersion: m.Info.Version,
		Status: m.Status, Error: m.Error, Phase: m.Phase, NextStep: m.NextStep,
		Quirks: append([]string{}, m.Quirks...), Tags: append([]string{}, m.Tags...),
		Reused: m.Reused, Embargoed: g.embargoed[m.Server], Newest: true,
		Findings: []Finding{}, Tools: make([]Tool, len(m.Tools)), Capture: m,
	}
	subjects := g.subjects(m)
	namesakes := 0
	for i := range subjects {
		if namesakes++; i == 0 || subjects[i-1].Name != subjects[i].Name {
			namesakes = 0
		}
		s.Tools[i] = g.tool(m.Server, &subjects[i], namesakes)
	}
	for _, c := range serverChecks(m, subjects, s.Tools) {
		s.Findings = append(s.Findings, g.complete(c.finding, m.Server, c.key, ""))
	}
	s.ManifestHash = manifestHash(s.Tools)
	s.Directories = directories(subjects, s.Tools)
	s.score()
	return s
}

// subject is a tool with everything that the rules judge it on.
type subject struct {
	*manifest.Tool
	derive.Result
	schema manifest.Schema
	hash   string
}

func (g *Grader) subjects(m *manifest.Manifest) []subject {
	subjects := make([]subject, len(m.Tools))
	blind := make([]derive.Tool, len(m.Tools))
	for i := range m.Tools {
		t := &m.Tools[i]
		subjects[i] = subject{Tool: t, schema: t.Schema(), hash: t.Raw.Hash()}
		blind[i] = derive.Tool{Name: t.Name, Description: t.Description, Parameters: subjects[i].schema.Parameters}
	}
	for i, result := range g.vocabulary.Server(blind) {
		subjects[i].Result = result
	}
	slices.SortFunc(subjects, func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.hash, b.hash))
	})
	return subjects
}

// tool is told how many tools of the same name came before, to keep their
// fingerprints apart.
func (g *Grader) tool(server string, s *subject, namesakes int) Tool {
	t := Tool{
		Name: s.Name, Verdict: Consistent, Effect: string(s.Effect), Reach: string(s.Reach),
		Confidence: string(cmp.Or(s.EffectConfidence, derive.Low)), ReachConfidence: string(cmp.Or(s.ReachConfidence, derive.Low)),
		Declared: s.Hints, Hash: s.hash, Evidence: evidence(s.EffectEvidence), ReachEvidence: evidence(s.ReachEvidence),
		Findings: []Finding{}, Source: s.Tool, Admissible: s.does(derive.Read),
	}
	if !s.effectKnown() {
		t.Verdict = Uncertain
	}
	key, decided := fmt.Sprint("tool ", namesakes, " ", s.Name), false
	for _, rule := range toolRules {
		f, applies := rule.check(s, &t)
		if !applies {
			continue
		}
		f.Rule = rule.id
		if rule.verdict != "" || rule.id == "conflicting-hints" || rule.id == "invalid-hint" {
			f.Fix = s.fix()
		}
		f = g.complete(f, server, key, s.hash)
		if rule.verdict != "" && !decided && !f.Withdrawn() {
			t.Verdict, decided = rule.verdict, true
		}
		t.Findings = append(t.Findings, f)
	}
	return t
}

// complete also attaches the correction that is in force.
func (g *Grader) complete(f Finding, server, key, toolHash string) Finding {
	f = f.Complete(server, key)
	for _, c := range g.corrections[server] {
		if c.Fingerprint == f.Fingerprint && c.ToolHash == toolHash {
			f.Correction = c
		}
	}
	return f
}

func evidence(derived []derive.Evidence) []Evidence {
	out := make([]Evidence, len(derived))
	for i, e := range derived {
		out[i] = Evidence{Where: e.Where, Path: e.Path, Text: e.Text, Note: e.Note}
	}
	return out
}

func manifestHash(tools []Tool) string {
	if len(tools) == 0 {
		return ""
	}
	var hashes strings.Builder
	for i := range tools {
		hashes.WriteString(tools[i].Hash)
	}
	return shortHash(hashes.String())
}

func shortHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}

// textOnly is the grader without what comes and goes with a survey.
func (g *Grader) textOnly() *Grader { return &Grader{vocabulary: g.vocabulary} }
