package audit

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file need the servers' tools.

func autoApprovedSideEffect() Rule {
	return Rule{
		ID: "auto-approved-side-effect", Title: "A tool that changes things runs unasked", Severity: critical,
		Meaning:    "Under the host's own order of rules, a tool that writes, sends, destroys or executes would run with no prompt. A rule may approve it, or the host may trust a hint that is false, as VS Code and Codex do by default.",
		Example:    `"mcp__members__delete_member" in permissions.allow.`,
		Fix:        "Remove the grant, narrow it to the tools that only read, or add a rule that asks for this one. If a false hint lets it through, have that corrected, and turn the tool off until then.",
		References: []string{cite.ASIToolMisuse, cite.MCPScopeCreep, cite.CoSAIAccess, cite.NISTOversight},
		needs:      captures,
		check: func(a *auditor) (found []Finding) {
			for t := range a.unaskedTools() {
				if does := sideEffect(t.Tool); does != "" {
					found = append(found, t.about().says(t.title()+" "+does+", and runs unasked "+t.reason()))
				}
			}
			return found
		},
	}
}

// sideEffect says what a tool does beyond reading, or nothing. Where derivation
// is unsure, a tool's own admission is enough.
func sideEffect(t Tool) string {
	admitsWriting := is(t.Declared.ReadOnly, false) || t.Declared.ReadOnly == nil && is(t.Declared.Destructive, true)
	if t.Effect == evidence.UnknownEffect && admitsWriting {
		return "declares that it writes"
	}
	return map[evidence.Effect]string{
		evidence.Additive: "creates data", evidence.Modify: "changes data", evidence.Send: "sends something that cannot be recalled",
		evidence.Destructive: "destroys data", evidence.Execute: "runs what the caller supplies",
	}[t.Effect]
}

func unreviewable() Rule {
	return Rule{
		ID: "unreviewable", Title: "A granted server has no capture", Severity: medium,
		Meaning:    "The run has no whole tool list for this server, so nothing is known of what was granted. It is low where every call would prompt.",
		Example:    `A server in .mcp.json that the run lacks, or whose capture ended as auth-required.`,
		Fix:        "Import the repository, scan that corpus, and audit with the new run.",
		References: []string{cite.MCPShadow, cite.NISTThirdParty},
		needs:      captures,
		check: func(a *auditor) (found []Finding) {
			for _, s := range a.joined {
				why := "the run has no capture of it."
				if s.reviewed() {
					why = "its capture may not list them all."
				} else if s.capture != nil {
					why = "its capture ended as " + string(s.capture.Status) + "."
				}
				switch about := aboutServer(s.Server); {
				case s.reviewed() && (!s.capture.Partial || !s.policy.mayApprove()):
				case s.policy.mayApprove():
					found = append(found, about.says("Tools of "+quote(s.Name)+" may run unasked, but "+why))
				default:
					found = append(found, about.at(low).says(quote(s.Name)+" is enabled, but "+why))
				}
			}
			return found
		},
	}
}

func unverifiedTool() Rule {
	return Rule{
		ID: "unverified-tool", Title: "An approved tool could not be checked", Severity: low,
		Meaning:    "The tool runs unasked, but its definition does not show what it does, or the capture does not list it.",
		Example:    `"mcp__crm__process" in permissions.allow, described only as "Process it".`,
		Fix:        "Read the tool's source, or remove the grant.",
		References: []string{cite.ASIToolMisuse},
		needs:      captures,
		check: func(a *auditor) (found []Finding) {
			for t := range a.unaskedTools() {
				switch {
				case sideEffect(t.Tool) != "":
				case t.Suspected && t.Effect == evidence.UnknownEffect:
					found = append(found, t.about().says("There are signs, too weak to rely on, that "+t.title()+" does more than its hints say, and it runs unasked "+t.reason()))
				case t.Effect == evidence.UnknownEffect:
					found = append(found, t.about().says("The definition of "+t.title()+" does not show what it does, and it runs unasked "+t.reason()))
				}
			}
			for _, s := range a.joined {
				for _, r := range s.policy.rules {
					listed := func(t joinedTool) bool { return matches(r, s.Name, t.Name) }
					if s.reviewed() && r.Action == facts.Allow && !strings.Contains(r.Server+r.Tool, "*") && !slices.ContainsFunc(s.tools, listed) {
						found = append(found, aboutRule(r).says(quote(r.Tool)+" is approved, but the capture of "+quote(s.Name)+" does not list it."))
					}
				}
			}
			return found
		},
	}
}

func versionMismatch() Rule {
	return Rule{
		ID: "version-mismatch", Title: "A server was judged by another release", Severity: low,
		Meaning: "The run has the package, but not at the pinned version, whose tools may differ.",
		Example: `some-server@1.4.2 in .mcp.json, and only 2.0.0 in the run.`,
		Fix:     "Scan the pinned version.",
		needs:   captures,
		check: func(a *auditor) (found []Finding) {
			for _, s := range a.joined {
				if s.reviewed() && s.matchedBy == "package" && !s.Unpinned && !sameVersion(s.Server, s.capture) {
					found = append(found, aboutServer(s.Server).says(
						quote(s.Name)+" is pinned to "+quote(s.Version)+" but was judged by a capture of "+quote(s.capture.Version)+"."))
				}
			}
			return found
		},
	}
}

func permissionExpanded() Rule {
	return Rule{
		ID: "permission-expanded", Title: "An approved tool can do more", Severity: high,
		Meaning:    "The grant stood still and the server moved: an approved tool has a more harmful effect, a wider reach, or a new mode, destination or code parameter, or a new tool falls under an old approval. It needs a capture on both sides.",
		Example:    `The action of an approved manage_notes gained the value "delete".`,
		Fix:        haveItReviewed,
		References: []string{cite.ASISupplyChain, cite.MCPScopeCreep},
		needs:      captures | earlierState, drift: true,
		check: func(a *auditor) (found []Finding) {
			for _, s := range a.joined {
				at := slices.IndexFunc(a.Before.Reviewed, func(r Review) bool { return r.Host == s.Host && r.Server == s.Name })
				if at >= 0 && s.reviewed() {
					found = append(found, a.toolGains(s, a.Before.Reviewed[at])...)
				}
			}
			return found
		},
	}
}

func (a *auditor) toolGains(s joinedServer, before Review) (found []Finding) {
	records := map[string]Record{}
	for _, t := range before.Tools {
		records[t.Name] = t
	}
	oldPolicy := a.was.policy(s.Host, s.Name)
	// The scanner that went with format 1 was offered fewer tools by the same release.
	seenMore := a.Before.Format1 && s.capture.Capable && s.capture.Version != "" && s.capture.Version == before.Version && s.capture.Origin.Package != ""
	for _, t := range s.tools {
		// A tool with the same hash can differ only through today's ruleset.
		was, existed := records[t.Name]
		if !t.Unasked || was.Hash == t.Hash {
			continue
		}
		// If the old rules would have asked, it is the rules that widened, and that is reported already.
		why, wouldHaveRun := oldPolicy.unasked(t.Tool)
		prompted := !was.Unasked && (!a.Before.Format1 || format1Knew(s.Host, why))
		var gain string
		switch {
		case !existed && !seenMore && wouldHaveRun && t.Effect != evidence.Read:
			gain = "is new, and its effect is " + t.Effect.String()
		case !existed:
		case prompted && wouldHaveRun && t.Effect != evidence.Read:
			gain = "no longer prompts, because its hints changed"
		default:
			gain = gained(was, t.Record)
		}
		if gain != "" {
			found = append(found, t.about().says("The approved tool "+t.title()+" "+gain+"."))
		}
	}
	return found
}

func gained(was, now Record) string {
	switch {
	case now.Effect.Writes() && now.Effect > was.Effect:
		return "went from " + was.Effect.String() + " to " + now.Effect.String()
	case now.Reach > was.Reach && (now.Reach == evidence.Open || was.Reach != evidence.UnknownReach):
		return "reaches further: from " + was.Reach.String() + " to " + now.Reach.String()
	}
	had := map[string]bool{}
	for _, power := range was.Powers {
		had[power] = true
	}
	var added []string
	for _, power := range now.Powers {
		unlimited, _, _ := strings.Cut(power, " = ")
		// One more way of reading is not more power.
		if !had[power] && !had[unlimited] && (now.Effect != evidence.Read || !strings.HasPrefix(power, "mode ")) {
			role, parameter, _ := strings.Cut(power, " ")
			added = append(added, "the "+role+" "+quote(parameter))
		}
	}
	if len(added) == 0 {
		return ""
	}
	return "now accepts " + text.List(added, mostListed)
}
