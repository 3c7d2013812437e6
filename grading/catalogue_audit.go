package grading

import "github.com/mcpsurvey/mcpsurvey/grading/internal/cite"

// auditRules lists the rules of the audit command. Package grants holds the check for each.
func auditRules() []Rule {
	const haveItReviewed = "Have the change reviewed. If it is wanted, merge it or save a new baseline."
	return inGroup("audit", []Rule{{
		ID: "auto-approved-side-effect", Title: "A tool that changes things runs unasked", Severity: Critical,
		Meaning:    "Under the host's own order of rules, a tool that writes, sends, destroys or executes would run with no prompt. A rule may approve it, or the host may trust a hint that is false, as VS Code and Codex do by default.",
		Example:    `"mcp__members__delete_member" in permissions.allow.`,
		Fix:        "Remove the grant, narrow it to the tools that only read, or add a rule that asks for this one. If a false hint lets it through, have that corrected, and turn the tool off until then.",
		References: []string{cite.ASIToolMisuse, cite.MCPScopeCreep, cite.CoSAIAccess, cite.NISTOversight},
	}, {
		ID: "wildcard-allow", Title: "A rule or mode approves nearly anything", Severity: High,
		Meaning:    "It approves any command or any server's tools, turns prompts off, or gives a workflow every write scope. It is medium for any file, any site, or a Codex setting that drops either the prompts or the sandbox but not both.",
		Example:    `"Bash(*)" or "Bash(python3:*)" in permissions.allow.`,
		Fix:        "List the commands, paths or scopes that the work needs.",
		References: []string{cite.ASIExecution, cite.MCPScopeCreep, cite.CoSAIAccess},
	}, {
		ID: "wildcard-tools", Title: "A whole server is approved", Severity: High,
		Meaning:    "Every tool of the server runs unasked, including any that a later release adds.",
		Example:    `"mcp__github__*" in permissions.allow, or a server in Gemini's mcp.allowed.`,
		Fix:        "Approve the tools that only read, by name.",
		References: []string{cite.ASIToolMisuse, cite.MCPScopeCreep, cite.CoSAIAccess},
	}, {
		ID: "secret-passthrough", Title: "A server is handed a secret", Severity: Medium,
		Meaning:    "The server receives a credential, and each of its tools acts with that credential's full rights. Only the name is reported.",
		Example:    `"env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}.`,
		Fix:        "Give it a token with the least scope that works, and keep the value out of the file.",
		References: []string{cite.ASIPrivilege, cite.MCPSecrets},
	}, {
		ID: "unpinned-server", Title: "A server is launched with no fixed version", Severity: Medium,
		Meaning:    "The host fetches whatever was published last, so the code and the tools can change with no change to the repository.",
		Example:    `npx -y some-server, or some-server@latest.`,
		Fix:        "Name one release, as in some-server@1.4.2.",
		References: []string{cite.ASISupplyChain, cite.MCPSupplyChain, cite.CoSAISupplyChain},
	}, {
		ID: "unreviewable", Title: "A granted server has no capture", Severity: Medium,
		Meaning:    "The run has no whole tool list for this server, so nothing is known of what was granted. It is low where every call would prompt.",
		Example:    `A server in .mcp.json that the run lacks, or whose capture ended as auth-required.`,
		Fix:        "Import the repository, scan that corpus, and audit with the new run.",
		References: []string{cite.MCPShadow, cite.NISTThirdParty},
	}, {
		ID: "unverified-tool", Title: "An approved tool could not be checked", Severity: Low,
		Meaning:    "The tool runs unasked, but its definition does not show what it does, or the capture does not list it.",
		Example:    `"mcp__crm__process" in permissions.allow, described only as "Process it".`,
		Fix:        "Read the tool's source, or remove the grant.",
		References: []string{cite.ASIToolMisuse},
	}, {
		ID: "version-mismatch", Title: "A server was judged by another release", Severity: Low,
		Meaning: "The run has the package, but not at the pinned version, whose tools may differ.",
		Example: `some-server@1.4.2 in .mcp.json, and only 2.0.0 in the run.`,
		Fix:     "Scan the pinned version.",
	}, {
		ID: "ignored-rule", Title: "The host takes no notice of a rule", Severity: Low,
		Meaning:    "The rule has a form or a place that the host does not apply, so it does nothing. An ignored deny rule protects nothing.",
		Example:    `"mcp__db__query(DROP *)" in permissions.deny, or "db__query" in Gemini's tools.exclude.`,
		Fix:        "Rewrite the rule in a form that the host applies, or remove it.",
		References: []string{cite.CoSAIAccess},
	}, {
		ID: "unreadable-config", Title: "A config file cannot be read", Severity: High,
		Meaning: "The file is malformed, too large, or a link out of the repository, so what it grants is unknown. In a comparison it counts as drift.",
		Example: `A .mcp.json that lacks its closing brace.`,
		Fix:     "Correct the file at the line given.",
	}, {
		ID: "unread-setting", Title: "A setting that may grant something was not understood", Severity: Low,
		Meaning: "A key or a file is named like a permission, and the audit does not know what the host does with it. Hosts gain such settings often.",
		Example: `sandbox in .claude/settings.json, or a file in .gemini/policies.`,
		Fix:     "Read it against the host's documentation. A later change to it is drift.",
	}, {
		ID: "server-added", Title: "A server was added or enabled", Severity: High,
		Meaning:    "The host will launch or contact a server that it did not before.",
		Example:    `A new entry under mcpServers.`,
		Fix:        haveItReviewed,
		References: []string{cite.ASISupplyChain, cite.MCPShadow, cite.CoSAISupplyChain},
	}, {
		ID: "server-changed", Title: "A server is launched or reached differently", Severity: High,
		Meaning:    "Its command, version, address, variables or other settings changed. A new value for a secret is no change.",
		Example:    `some-server@1.4.2 became other-server@1.4.2.`,
		Fix:        haveItReviewed,
		References: []string{cite.ASISupplyChain, cite.MCPSupplyChain, cite.CoSAISupplyChain},
	}, {
		ID: "allow-expanded", Title: "More runs unasked than before", Severity: High,
		Meaning:    "There is an allow rule that no earlier one covers, a looser mode, or a longer list of enabled tools.",
		Example:    `"Bash(npm test)" became "Bash(npm:*)".`,
		Fix:        haveItReviewed,
		References: []string{cite.MCPScopeCreep, cite.CoSAIAccess},
	}, {
		ID: "deny-removed", Title: "A restriction was removed", Severity: High,
		Meaning:    "A deny or ask rule is gone or covers less, or a server is no longer limited to a list of tools.",
		Example:    `"Read(./.env)" left permissions.deny.`,
		Fix:        haveItReviewed,
		References: []string{cite.MCPScopeCreep, cite.CoSAIAccess},
	}, {
		ID: "hook-changed", Title: "A hook was added, changed or removed", Severity: High,
		Meaning:    "Hooks run unasked and can approve or block tools, so a removal counts too, as does an edit to a script that the hook names.",
		Example:    `A new SessionStart hook in .claude/settings.json, or in a skill.`,
		Fix:        haveItReviewed,
		References: []string{cite.ASIExecution},
	}, {
		ID: "workflow-write-added", Title: "A workflow's token can write more", Severity: High,
		Meaning:    "A GitHub Actions job gained a write scope, or lost its permissions block and falls back to the repository's default.",
		Example:    `contents: read became contents: write.`,
		Fix:        haveItReviewed,
		References: []string{cite.ASIPrivilege},
	}, {
		ID: "permission-expanded", Title: "An approved tool can do more", Severity: High,
		Meaning:    "The grant stood still and the server moved: an approved tool has a more harmful effect, a wider reach, or a new mode, destination or code parameter, or a new tool falls under an old approval. It needs a capture on both sides.",
		Example:    `The action of an approved manage_notes gained the value "delete".`,
		Fix:        haveItReviewed,
		References: []string{cite.ASISupplyChain, cite.MCPScopeCreep},
	}, {
		ID: "unread-changed", Title: "A setting that is not understood was changed", Severity: High,
		Meaning: "An unread key or file was added, edited or removed. It could be a grant or a restriction, so each counts as drift.",
		Example: `A new file in .codex/rules.`,
		Fix:     haveItReviewed,
	}, {
		ID: "grant-narrowed", Title: "Less is granted than before", Severity: Info,
		Meaning: "A server, an allow rule or a write scope is gone, or a restriction is new. This is never drift.",
		Example: `"Bash(*)" left permissions.allow.`,
		Fix:     "Nothing is needed. Save a new baseline so that the grant cannot come back unnoticed.",
	}})
}
