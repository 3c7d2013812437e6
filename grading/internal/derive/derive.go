// Package derive works out what a tool does from its name, description and input schema. Two
// sources of evidence read that text independently: named rules and a linear model. The input
// type has no field for annotations, so neither source can be swayed by the hints that it is
// used to check.
package derive

import (
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/rules"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Tool holds the parts of a tool that derivation is allowed to see.
type Tool = grammar.Text

// Source is a user's vocabulary file, in TOML.
type Source = lexicon.Source

// Result holds the claims that the rules and the linear model make about one tool.
type Result struct {
	Claims []evidence.Claim
	rules.Exposure
}

// Deriver reads tools. It is safe for concurrent use.
type Deriver struct {
	lexicon *lexicon.Lexicon
	model   *model.Model
	readers *sync.Pool
}

// reader holds the buffers that are reused from one tool to the next.
type reader struct {
	*grammar.Parser
	model.Reader
	claims []evidence.Claim
}

// Load returns a Deriver with the built-in model and vocabulary. The user's vocabulary files
// are added to it in the order given.
func Load(extra ...Source) (*Deriver, error) {
	words, err := lexicon.Load(extra...)
	if err != nil {
		return nil, err
	}
	return &Deriver{words, model.BuiltIn(), &sync.Pool{New: func() any { return &reader{Parser: grammar.NewParser(words)} }}}, nil
}

// WithModel returns a copy that uses another model.
func (d *Deriver) WithModel(m *model.Model) *Deriver { return &Deriver{d.lexicon, m, d.readers} }

// Version returns the version of the built-in vocabulary and model. If the user added
// vocabulary files, a "+" and a hash of those files follow.
func (d *Deriver) Version() string { return d.lexicon.Version() }

// Server reads all the tools of one server and returns a result for each, in the order given.
// The server's other tools can affect a tool's result, but the order in which they are listed
// cannot.
func (d *Deriver) Server(tools []Tool) []Result {
	r := d.readers.Get().(*reader)
	defer d.readers.Put(r)
	results := make([]Result, 0, len(tools))
	for t := range r.Parse(tools) {
		r.claims = r.Read(rules.Read(r.claims, t), d.model, t)
		results = append(results, Result{slices.Clone(r.claims), rules.Expose(t)})
	}
	return results
}

// Features returns, for each tool, the keys of the features that a model would weigh. Training
// uses it.
func (d *Deriver) Features(tools []Tool) (all [][]uint32) {
	r := d.readers.Get().(*reader)
	defer d.readers.Put(r)
	for t := range r.Parse(tools) {
		all = append(all, slices.Clone(r.Features(t)))
	}
	return all
}

// Role says whether a parameter selects the operation ("mode"), picks where
// data goes ("destination") or carries code ("code"). Otherwise it is empty.
func (d *Deriver) Role(p manifest.Parameter) (role string) {
	r := d.readers.Get().(*reader)
	defer d.readers.Put(r)
	p.Depth = min(p.Depth, 1)
	for t := range r.Parse([]Tool{{Parameters: []manifest.Parameter{p}}}) {
		role = rules.Role(&t.Parameters[0])
	}
	return role
}
