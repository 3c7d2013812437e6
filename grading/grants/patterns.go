package grants

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// glob reports whether s matches a pattern in which "*" stands for any text. If s is itself
// such a pattern, the result says whether everything that s matches is matched by pattern too.
func glob(pattern, s string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, head)
	for ok {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(s, part)
		}
		_, s, ok = strings.Cut(s, part)
	}
	return false
}

// spelling normalises the name of a server or a tool in the way that the host does before it
// compares names.
func spelling(host facts.Host, name string) string {
	switch b := host.Behaviour(); {
	case b.JoinedNames:
		return strings.Map(func(r rune) rune {
			isLetter, isDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z', '0' <= r && r <= '9'
			if isLetter || isDigit || r == '*' || r == '-' {
				return r
			}
			return '_'
		}, name)
	case b.AnyCase:
		return strings.ToLower(name)
	}
	return name
}

func hasServerPattern(r *facts.Rule) bool {
	return strings.Contains(r.Server, "*") && r.Host.Behaviour().ServerPatterns
}

// names reports whether a rule refers to the given server, by its name or by a pattern.
func names(r *facts.Rule, server string) bool {
	if hasServerPattern(r) {
		return glob(spelling(r.Host, r.Server), spelling(r.Host, server))
	}
	return r.Server != "" && spelling(r.Host, r.Server) == spelling(r.Host, server)
}

// matches reports whether a rule applies to an MCP tool.
func matches(r *facts.Rule, server, tool string) bool {
	if hasServerPattern(r) && r.Host.Behaviour().JoinedNames {
		// The host matches the pattern against the whole name, so one "*" can cover parts of
		// both the server's name and the tool's, as in mcp__*delete*.
		full := "mcp__" + spelling(r.Host, server) + "__" + spelling(r.Host, tool)
		return glob(r.Text, full) || glob(r.Text+"__*", full)
	}
	return names(r, server) && glob(spelling(r.Host, r.Tool), spelling(r.Host, tool))
}

// covers reports whether wide matches every call that narrow matches. When it cannot tell, it
// returns false, so that drift is reported rather than missed.
func covers(wide, narrow *facts.Rule) bool {
	switch {
	case wide.When != "" && wide.When != narrow.When:
		return false
	case wide.Text == narrow.Text && wide.Server == narrow.Server:
		return true
	case narrow.Mode != "":
		return wide.Mode == narrow.Mode
	case narrow.Builtin == "":
		return narrow.Server != "" && matches(wide, narrow.Server, narrow.Tool)
	case wide.Server != "" && wide.Builtin != "":
		return glob(wide.Builtin, strings.Replace(narrow.Builtin, facts.Shell, "Bash", 1))
	case wide.Builtin != narrow.Builtin:
		return false
	case wide.Pattern == "" || wide.Pattern == narrow.Pattern:
		return true
	case narrow.Pattern == "":
		return false
	case wide.Builtin == facts.Shell:
		// A host checks each part of a compound command separately, so a wildcard does not
		// cover a rule that names a whole compound command.
		return !strings.ContainsAny(narrow.Pattern, ";&|`(\n") && (glob(wide.Pattern, narrow.Pattern) || wide.Pattern == narrow.Pattern+" *")
	}
	folder, recursive := strings.CutSuffix(strings.TrimPrefix(wide.Pattern, "./"), "**")
	inner := strings.TrimPrefix(narrow.Pattern, "./")
	if !recursive {
		return folder == inner
	}
	// A path that starts with "//", "/" or "~" is relative to another folder, so it is not
	// below this one.
	rest, below := strings.CutPrefix(inner, folder)
	return below && !strings.Contains(rest, "..") && !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "~")
}

// anyCommand reports whether a shell pattern lets the agent run any command, directly or
// through a program such as sh or python.
func anyCommand(pattern string) bool {
	stem, open := strings.CutSuffix(pattern, "*")
	words := strings.Fields(strings.TrimRight(stem, "*"))
	if len(words) == 0 || pattern[0] == '*' {
		return true
	}
	if last := words[len(words)-1]; len(words) > 1 && slices.Contains([]string{"-c", "-lc", "-e", "-y"}, last) {
		words = words[:len(words)-1]
	}
	words[0] = path.Base(words[0])
	runners := "sh,bash,zsh,fish,pwsh,powershell,cmd,eval,exec,env,sudo,xargs,python,python3,node,deno,bun,ruby,perl,php,npx,bunx,uvx,uv run,npm exec,pnpm dlx"
	return open && slices.Contains(strings.Split(runners, ","), strings.Join(words, " "))
}
