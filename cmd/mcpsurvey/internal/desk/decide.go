package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// errNoReason is returned where the published decision would not explain itself.
var errNoReason = errors.New("say what was checked with --reason; it is published with the decision")

// Confirming adds nothing to what the finding says, so it can do without a reason of its own.
const confirmedReason = "Checked by the publisher."

// Remarks go with a decision. What is left empty is kept from the same decision before.
type Remarks struct {
	Reason, Reply string
}

func (r Remarks) cleaned() Remarks {
	clean := func(s string) string { return strings.TrimSpace(strings.ToValidUTF8(s, "\ufffd")) }
	return Remarks{clean(r.Reason), clean(r.Reply)}
}

// subject is a finding that can be decided on.
type subject struct {
	server, tool, toolHash string
	grading.Finding
	lapsed *facts.Correction
}

func subjectOf(item *triage.Item) subject {
	return subject{item.Server, item.Name, item.ToolHash, item.Finding, item.Lapsed}
}

// Decide confirms or withdraws the findings with these fingerprints, in every
// version that has them, and returns the corrections that it wrote.
func (d *Desk) Decide(ctx context.Context, decision facts.Decision, fingerprints []string, r Remarks) ([]facts.Correction, error) {
	s, queue, err := d.grade(ctx)
	if err != nil {
		return nil, err
	}
	var edits []corpus.CorrectionEdit
	for _, fingerprint := range fingerprints {
		subjects := findSubjects(s, queue, strings.ToLower(strings.TrimSpace(fingerprint)))
		if len(subjects) == 0 {
			return nil, fmt.Errorf("no finding in the run has the fingerprint %q; triage lists them", fingerprint)
		}
		for _, found := range subjects {
			edit, err := found.decide(decision, r)
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit)
		}
	}
	return d.apply(edits)
}

func (d *Desk) apply(edits []corpus.CorrectionEdit) (written []facts.Correction, err error) {
	if err := d.record(edits); err != nil {
		return nil, err
	}
	for _, edit := range edits {
		written = append(written, edit.Correction)
	}
	return written, nil
}

// findSubjects returns one for each content of the tool. It looks beyond the
// queue, since a decision can be changed and any finding can be wrong.
func findSubjects(s *grading.Survey, queue []triage.Item, fingerprint string) (found []subject) {
	add := func(candidate subject) {
		if !slices.ContainsFunc(found, func(have subject) bool { return have.toolHash == candidate.toolHash }) {
			found = append(found, candidate)
		}
	}
	for i := range queue {
		if queue[i].Fingerprint == fingerprint {
			add(subjectOf(&queue[i]))
		}
	}
	for i := range s.Servers {
		for tool, f := range s.Servers[i].AllFindings() {
			// A confirmed lead has become an accusation, and answers to both fingerprints.
			wasLead := f.Correction != nil && fingerprint != "" && f.Correction.Fingerprint == fingerprint
			if f.Fingerprint == fingerprint || wasLead {
				tool := cmp.Or(tool, &grading.Tool{})
				add(subject{server: s.Servers[i].Name, tool: tool.Name, toolHash: tool.Hash, Finding: *f})
			}
		}
	}
	return found
}

func (s subject) decide(decision facts.Decision, r Remarks) (corpus.CorrectionEdit, error) {
	c := facts.Correction{Server: s.server, Fingerprint: s.Fingerprint, ToolHash: s.toolHash, Decision: decision}
	if strings.TrimSpace(s.tool) != "" {
		c.Tool = s.tool
	}
	before := *cmp.Or(s.Correction, s.lapsed, &facts.Correction{})
	if s.Correction != nil {
		c.Fingerprint = cmp.Or(before.Fingerprint, c.Fingerprint)
	}
	// Where the finding is the publisher's own, to confirm it is to add it again.
	if decision == facts.Confirmed && before.Decision == facts.Added && (s.Correction != nil || slices.Equal(s.Basis, []string{"publisher"})) {
		c.Decision, c.Fingerprint, c.Effect, c.Reach = facts.Added, "", before.Effect, before.Reach
	}
	if s.Correction != nil && c.Decision == before.Decision {
		c.Expires = before.Expires
	}
	err := remark(&c, before, r)
	return corpus.CorrectionEdit{Correction: c, Replaces: s.Correction}, err
}

// remark gives c its reason and reply. A reply stays with the content that it was about.
func remark(c *facts.Correction, before facts.Correction, r Remarks) error {
	r = r.cleaned()
	c.Reason, c.Reply = r.Reason, r.Reply
	if before.Decision == c.Decision {
		c.Reason = cmp.Or(c.Reason, before.Reason)
	}
	if before.ToolHash == c.ToolHash {
		c.Reply = cmp.Or(c.Reply, before.Reply)
	}
	if c.Decision == facts.Confirmed {
		c.Reason = cmp.Or(c.Reason, confirmedReason)
	}
	if c.Reason == "" {
		return errNoReason
	}
	return nil
}

// Add records that the tool named as SERVER/TOOL has an effect or a reach that its hints deny.
func (d *Desk) Add(ctx context.Context, name, effect, reach string, r Remarks) ([]facts.Correction, error) {
	s, _, err := d.grade(ctx)
	if err != nil {
		return nil, err
	}
	server, tool, err := findTool(s, name)
	if err != nil {
		return nil, err
	}
	c := facts.Correction{Server: server.Name, Tool: tool.Name, ToolHash: tool.Hash, Decision: facts.Added}
	var before facts.Correction
	for _, old := range d.Corrections {
		if old.Server == c.Server && old.ToolHash == c.ToolHash && old.Decision == facts.Added {
			before = old
		}
	}
	c.Effect, c.Reach = cmp.Or(effect, before.Effect), cmp.Or(reach, before.Reach)
	if err := remark(&c, before, r); err != nil {
		return nil, err
	}
	raised, err := d.findingsFrom(c, server)
	if err != nil {
		return nil, err
	} else if len(raised) == 0 {
		return nil, fmt.Errorf("the hints of %s do not deny that, so there is no finding to add; a false hint is readOnlyHint on a tool that writes, "+
			"destructiveHint false on one that destroys or executes, or openWorldHint false on one whose reach is open", name)
	}
	edit := corpus.CorrectionEdit{Correction: c}
	for _, old := range d.Corrections {
		// The finding would otherwise be withdrawn as soon as it was added.
		if old.Decision == facts.Withdrawn && old.ToolHash == c.ToolHash && slices.Contains(raised, old.Fingerprint) {
			edit.Replaces = &old
		}
	}
	return d.apply([]corpus.CorrectionEdit{edit})
}

// findingsFrom returns the fingerprints of the accusations that an added correction would make.
func (d *Desk) findingsFrom(c facts.Correction, server *grading.Server) (fingerprints []string, err error) {
	trial := *d.Inputs
	trial.Corrections = []facts.Correction{c}
	grader, err := trial.Grader()
	if err != nil {
		return nil, err
	}
	regraded := grader.Server(server.Capture)
	for _, f := range regraded.AllFindings() {
		if f.Accusation() && f.Correction != nil {
			fingerprints = append(fingerprints, f.Fingerprint)
		}
	}
	return fingerprints, nil
}

// findTool takes the newest version that lists the tool. Both names may hold a slash.
func findTool(s *grading.Survey, name string) (*grading.Server, *grading.Tool, error) {
	var near []string
	for i := len(s.Servers) - 1; i >= 0; i-- {
		server := &s.Servers[i]
		toolName, ofServer := strings.CutPrefix(name, server.Name+"/")
		for j := 0; ofServer && j < len(server.Tools); j++ {
			if server.Tools[j].Name == toolName {
				return server, &server.Tools[j], nil
			}
			near = append(near, server.Name+"/"+server.Tools[j].Name)
		}
	}
	if meant := text.Suggest(name, near); meant != "" {
		return nil, nil, fmt.Errorf("--add: the run has no tool %q; did you mean %q?", name, meant)
	}
	return nil, nil, fmt.Errorf("--add: the run has no tool %q; name it as SERVER/TOOL, which search can find", name)
}
