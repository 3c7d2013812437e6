package audit

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
)

// The rules in this file need only the repository's files.

const writeAll = "write-all"

func wildcardAllow() Rule {
	return Rule{
		ID: "wildcard-allow", Title: "A rule or mode approves nearly anything", Severity: high,
		Meaning:    "It approves any command or any server's tools, turns prompts off, or gives a workflow every write scope. It is medium for any file, any site, or a Codex setting that drops either the prompts or the sandbox but not both.",
		Example:    `"Bash(*)" or "Bash(python3:*)" in permissions.allow.`,
		Fix:        "List the commands, paths or scopes that the work needs.",
		References: []string{cite.ASIExecution, cite.MCPScopeCreep, cite.CoSAIAccess},
		check: func(a *auditor) (found []Finding) {
			for _, r := range a.now.inForce() {
				if does, severity := a.now.breadth(r); does != "" {
					found = append(found, aboutRule(r).at(severity).says(quote(r.Text)+" "+does+when(r)))
				}
			}
			for _, job := range a.now.Jobs {
				if slices.Contains(job.Writes, writeAll) {
					found = append(found, aboutJob(job).says("permissions: write-all lets "+holder(job)+" write to every scope."))
				}
			}
			return found
		},
	}
}

// breadth says what a rule lets through if that is nearly anything, and else nothing.
func (s *state) breadth(r *facts.Rule) (does string, severity Severity) {
	everywhere := slices.Contains([]string{"", "**", "**/*", "./**", "/**", "//**", "~/**", "domain:*"}, r.Pattern)
	switch {
	// A personal file may choose a milder mode, but everyone else still gets this one.
	case r.Action == facts.SetMode && r.Mode == facts.Bypasses && !s.forbids(r):
		return "turns permission prompts off", high
	case r.Action == facts.SetMode && r.Mode == facts.RunsShell:
		return "lets commands run without a prompt", medium
	case r.Action != facts.Allow:
		return "", ""
	case r.Builtin == "*":
		does, severity = "approves every tool, the shell included", high
	case (r.Builtin == facts.Shell || r.Builtin == "PowerShell") && anyCommand(r.Pattern):
		does, severity = "lets the agent run any command unasked", high
	case slices.Contains([]string{"Write", "Edit", "MultiEdit", "write_file", "replace"}, r.Builtin) && everywhere:
		does, severity = "lets the agent change any file unasked, these settings included", medium
	case slices.Contains([]string{"WebFetch", "web_fetch"}, r.Builtin) && everywhere:
		does, severity = "lets the agent send a request to any site unasked", medium
	case coversAllTools(r) && hasServerPattern(r):
		does, severity = "approves every tool of every server that it matches", high
	}
	if does == "" || s.overruled(r) {
		return "", ""
	}
	return does, severity
}

func coversAllTools(r *facts.Rule) bool { return r.Server != "" && strings.Trim(r.Tool, "*") == "" }

// overruled reports whether an earlier step in the host's order takes every call that r allows.
func (s *state) overruled(r *facts.Rule) bool {
	return slices.ContainsFunc(s.rules[r.Host], func(other *facts.Rule) bool {
		return (other.Action == facts.Deny || other.Action == facts.Ask) && covers(other, r)
	})
}

func wildcardTools() Rule {
	return Rule{
		ID: "wildcard-tools", Title: "A whole server is approved", Severity: high,
		Meaning:    "Every tool of the server runs unasked, including any that a later release adds.",
		Example:    `"mcp__github__*" in permissions.allow, or a server in Gemini's mcp.allowed.`,
		Fix:        "Approve the tools that only read, by name.",
		References: []string{cite.ASIToolMisuse, cite.MCPScopeCreep, cite.CoSAIAccess},
		check: func(a *auditor) (found []Finding) {
			for _, r := range a.now.inForce() {
				if r.Action != facts.Allow || !coversAllTools(r) || a.now.overruled(r) {
					continue
				}
				about := aboutRule(r)
				for _, about.Server = range a.now.serversOf(r) {
					found = append(found, about.says(quote(r.Text)+" approves every tool of "+quote(about.Server)+when(r)))
				}
			}
			return found
		},
	}
}

// serversOf lists the server that a rule names, or the enabled ones that its pattern matches.
func (s *state) serversOf(r *facts.Rule) (matched []string) {
	if !hasServerPattern(r) {
		return []string{r.Server}
	}
	for _, server := range s.enabled {
		if uses(r.Host, server) && names(r, server.Name) {
			matched = append(matched, server.Name)
		}
	}
	return matched
}

func secretPassthrough() Rule {
	return Rule{
		ID: "secret-passthrough", Title: "A server is handed a secret", Severity: medium,
		Meaning:    "The server receives a credential, and each of its tools acts with that credential's full rights. Only the name is reported.",
		Example:    `"env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}.`,
		Fix:        "Give it a token with the least scope that works, and keep the value out of the file.",
		References: []string{cite.ASIPrivilege, cite.MCPSecrets},
		check: func(a *auditor) (found []Finding) {
			for _, s := range a.now.enabled {
				if len(s.Secrets) > 0 {
					found = append(found, aboutServer(s).says(quote(s.Name)+" is given "+text.List(s.Secrets, mostListed)+"."))
				}
			}
			return found
		},
	}
}

func unpinnedServer() Rule {
	return Rule{
		ID: "unpinned-server", Title: "A server is launched with no fixed version", Severity: medium,
		Meaning:    "The host fetches whatever was published last, so the code and the tools can change with no change to the repository.",
		Example:    `npx -y some-server, or some-server@latest.`,
		Fix:        "Name one release, as in some-server@1.4.2.",
		References: []string{cite.ASISupplyChain, cite.MCPSupplyChain, cite.CoSAISupplyChain},
		check: func(a *auditor) (found []Finding) {
			for _, s := range a.now.enabled {
				version := " with no version."
				if s.Version != "" {
					version = " at " + quote(s.Version) + ", which is not one release."
				}
				if s.Unpinned {
					found = append(found, aboutServer(s).says(quote(s.Name)+" launches "+quote(s.Package)+version))
				}
			}
			return found
		},
	}
}

func ignoredRule() Rule {
	return Rule{
		ID: "ignored-rule", Title: "The host takes no notice of a rule", Severity: low,
		Meaning:    "The rule has a form or a place that the host does not apply, so it does nothing. An ignored deny rule protects nothing.",
		Example:    `"mcp__db__query(DROP *)" in permissions.deny, or "db__query" in Gemini's tools.exclude.`,
		Fix:        "Rewrite the rule in a form that the host applies, or remove it.",
		References: []string{cite.CoSAIAccess},
		check: func(a *auditor) (found []Finding) {
			for i := range a.now.Rules {
				if r := &a.now.Rules[i]; r.Ignored != "" {
					found = append(found, aboutRule(r).says(r.Host.Behaviour().Title+" ignores "+describe(r)+": "+r.Ignored+"."))
				}
			}
			return found
		},
	}
}

func unreadableConfig() Rule {
	return Rule{
		ID: "unreadable-config", Title: "A config file cannot be read", Severity: high,
		Meaning: "The file is malformed, too large, or a link out of the repository, so what it grants is unknown. In a comparison it counts as drift.",
		Example: `A .mcp.json that lacks its closing brace.`,
		Fix:     "Correct the file at the line given.",
		check: func(a *auditor) (found []Finding) {
			for _, p := range a.now.Problems {
				// What such a file grants is unknown, so a comparison cannot clear it.
				compared := a.Before != nil && (!a.Before.Format1 || format1Reads(p.File))
				about := Finding{Place: p.Place, detail: p.Message, Drift: compared}
				found = append(found, about.says(strings.ToUpper(p.Message[:1])+p.Message[1:]+"."))
			}
			return found
		},
	}
}

func unreadSetting() Rule {
	return Rule{
		ID: "unread-setting", Title: "A setting that may grant something was not understood", Severity: low,
		Meaning: "A key or a file is named like a permission, and the audit does not know what the host does with it. Hosts gain such settings often.",
		Example: `sandbox in .claude/settings.json, or a file in .gemini/policies.`,
		Fix:     "Read it against the host's documentation. A later change to it is drift.",
		check: func(a *auditor) (found []Finding) {
			for _, u := range a.now.Unread {
				found = append(found, aboutUnread(u).says(nameUnread(u)+" may grant something, and is unread: the audit does not know what it does."))
			}
			return found
		},
	}
}

func aboutUnread(u facts.Unread) Finding { return Finding{Place: u.Place, Host: u.Host, detail: u.Key} }

func nameUnread(u facts.Unread) string {
	if u.Key == "" {
		return "This file"
	}
	return "The setting " + quote(u.Key)
}
