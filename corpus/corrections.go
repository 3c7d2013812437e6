package corpus

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

// correctionKeys are the keys of a [[server.correction]] table, in the order in which triage
// writes them.
var correctionKeys = []string{"tool", "fingerprint", "tool_hash", "decision", "effect", "reach", "reason", "reply", "expires", "shared"}

func (l *loader) readCorrections(server string, list *doc.Node) {
	if list != nil && !list.Is(doc.List) {
		l.fail(list, "is %s; start each one with [[server.correction]], in double brackets", list.Kind)
	}
	seen := map[[2]string]int{}
	for _, table := range list.Items() {
		v := value{list, l}.child(table, "")
		c := facts.Correction{Server: server}
		for _, field := range table.Fields() {
			v.child(field, "."+field.Key).correctionField(&c, field.Key)
		}
		v.checkCorrectionKeys(c.Decision)
		// A finding may have one decision for each definition that its tool has had.
		id := [2]string{c.Fingerprint, c.ToolHash}
		if first, repeated := seen[id]; repeated && (c.Fingerprint != "" || isOnTool(c.Decision)) {
			v.fail("repeats the one on line %d; keep one", first)
		}
		seen[id] = table.Line
		l.corpus.Corrections = append(l.corpus.Corrections, c)
	}
}

// isOnTool reports whether a decision of this kind names a tool rather than a finding.
func isOnTool(decision facts.Decision) bool {
	return decision == facts.Added || decision == facts.Accepted
}

func (v value) checkCorrectionKeys(decision facts.Decision) {
	has := func(key string) bool { return v.node.Get(key) != nil }
	require := func(key, remedy string) {
		if !has(key) {
			v.fail("%s is missing; %s", key, remedy)
		}
	}
	if !isOnTool(decision) {
		require("fingerprint", "copy it from the finding")
	}
	require("decision", `write "withdrawn", "confirmed", "added" or "accepted"`)
	require("reason", "say what was checked")
	if decision != facts.Added && (has("effect") || has("reach")) {
		v.fail(`effect and reach go only with decision = "added"; remove them`)
	}
	if !isOnTool(decision) {
		return
	}
	require("tool", "name the tool")
	require("tool_hash", "copy the tool's hash, or use triage --add or --accept")
	if decision == facts.Added && !has("reach") {
		require("effect", "say what the tool does, or give its reach")
	}
	if has("fingerprint") {
		v.fail("an %s decision has no fingerprint; remove it", decision)
	}
}

func (v value) correctionField(c *facts.Correction, key string) {
	switch key {
	case "tool":
		c.Tool, _ = v.word() // The name is kept exactly, since a server may put invisible characters in it.
	case "fingerprint":
		c.Fingerprint = strings.TrimSpace(v.label())
	case "tool_hash":
		c.ToolHash = strings.TrimSpace(v.label())
	case "decision":
		c.Decision = facts.Decision(v.choice(string(facts.Withdrawn), string(facts.Confirmed), string(facts.Added), string(facts.Accepted)))
	case "shared":
		c.Shared = v.boolean()
	case "effect":
		c.Effect = v.choice("additive", "send", "modify", "destructive", "execute")
	case "reach":
		c.Reach = v.choice("open", "service", "closed")
	case "reason":
		c.Reason, _ = v.word()
	case "reply":
		c.Reply, _ = v.word()
	case "expires":
		c.Expires = v.date()
	default:
		if _, ofServer := findKey(key); ofServer {
			v.fail("is a setting of the server; move it above the first [[server.correction]]")
		} else if hint := didYouMean(key, correctionKeys); hint != "" {
			v.fail("unknown key%s", hint)
		} else {
			v.fail("unknown key; the keys here are %s", strings.Join(correctionKeys, ", "))
		}
	}
}
