package diagnose

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

var (
	anyFlag = lazy(`(?:^|[\s"'(\[/,:|` + "`" + `])(--[a-zA-Z][\w-]{0,40}|-[a-zA-Z])\b`)
	// otherCommand matches advice to run some other program, whose flags are not the server's.
	otherCommand = lazy(`\b(npm|pnpm|yarn|pip3?|pipx|uv|brew|apt|apt-get|docker|git|curl|playwright) (i|install|add|rebuild|run|pip|sync|tool|clone|config|-\w+)\b.*|\b(npx|uvx|node|python3?)( --?[\w-]+)+`)
	optionsStart = lazy(`(?i)^\W*(usage\b|(\w+ )?(options|flags|arguments)\W*$)`)
	shownValue   = lazy(`^(=\S| ["']?([<\[{/~$]|\.[./]|[A-Z][A-Z_]+\b|\w+://|\d|(?i:your)))`)
	literalValue = lazy(`^(?:=["']?([a-z0-9][a-z0-9.-]*)(?:$|[\s"',)` + "`" + `])| ([a-z0-9][a-z0-9.-]*)["'` + "`" + `])`)
	switchWords  = "ALLOW ENABLE DISABLE NO USE ACCEPT AGREE CONFIRM YES FORCE READ READONLY WRITE SKIP WITH WITHOUT UNSAFE INSECURE HEADLESS STDIO MCP"
	valueWords   = "DIR DIRECTORY FOLDER ROOT PATH FILE CONFIG PORT NAME TRANSPORT"
	reducingFlag = lazy(`^--(demo|mock|sample|read-?only|minimal|lite|offline|dry-run|anonymous|guest|no-auth)\b`)
)

// ReducingFlag returns the first of args that sounds as if it leaves a server with fewer tools, or "".
func ReducingFlag(args []string) string {
	if i := slices.IndexFunc(args, reducingFlag().MatchString); i >= 0 {
		return args[i]
	}
	return ""
}

// MentionedFlags returns a candidate for each flag that an error mentions, whatever
// its wording. A candidate is a flag with a placeholder, if it takes a value. The
// table of options in a usage text is passed over, since it mentions every flag.
func MentionedFlags(output string, given []string) (candidates [][]string) {
	const maxCandidates = 6
	offer := func(args []string) {
		if !slices.ContainsFunc(candidates, func(known []string) bool { return slices.Equal(known, args) }) {
			candidates = append(candidates, args)
		}
	}
	inUsage := false
	for _, line := range meaningful(output) {
		inUsage = optionsStart().MatchString(line) || inUsage && (line[0] == '-' || line[0] == '[' || !findsFault(line))
		if inUsage || isAsideOnly(line) {
			continue
		}
		flags := flagsToTry(line, given)
		var together []string
		for _, flag := range flags {
			together = append(together, withValue(flag, output)[0]...)
		}
		if len(flags) > 1 && !strings.Contains(line, " or ") {
			offer(together)
		}
		for _, flag := range flags {
			for _, args := range withValue(flag, output) {
				offer(args)
			}
		}
	}
	reduces := func(args []string) int { return min(len(ReducingFlag(args)), 1) }
	slices.SortStableFunc(candidates, func(a, b []string) int { return reduces(a) - reduces(b) })
	return candidates[:min(len(candidates), maxCandidates)]
}

// flagsToTry leaves out a line's short flags if it has long ones, which they most likely abbreviate.
func flagsToTry(line string, given []string) []string {
	var long, short []string
	for _, match := range anyFlag().FindAllStringSubmatch(otherCommand().ReplaceAllString(line, ""), maxVariables) {
		if flag := match[1]; strings.HasPrefix(flag, "--") {
			long = append(long, flag)
		} else {
			short = append(short, flag)
		}
	}
	if len(long) == 0 {
		long = short
	}
	return slices.DeleteFunc(long, func(flag string) bool {
		return hasFlag(given, flag) || text.OneOf(flag, "--help -h --version -v -V --verbose --debug --log-level") || strings.HasPrefix(flag, "--trace")
	})
}

// withValue returns the ways to pass a flag, the likelier first. There are two if
// usage does not show whether the flag takes a value.
func withValue(flag, usage string) [][]string {
	bare, valued := []string{flag}, []string{flag, flagValue(flag, usage)}
	switch name := asVariable(flag); {
	case slices.ContainsFunc(mentionsOf(flag, usage), shownValue().MatchString), slices.ContainsFunc(mentionsOf(flag, usage), literalValue().MatchString):
		return [][]string{valued}
	case isSwitch(flag):
		return [][]string{bare}
	case isCredentialOrAddress(name), text.OneOf(lastWord(name), valueWords):
		return [][]string{valued}
	}
	return [][]string{bare, valued}
}

func isSwitch(flag string) bool {
	first, _, _ := strings.Cut(asVariable(flag), "_")
	return text.OneOf(first, switchWords) || reducingFlag().MatchString(flag)
}

// mentionsOf returns what follows each mention of a flag in usage.
func mentionsOf(flag, usage string) []string { return strings.SplitN(usage, flag, maxVariables)[1:] }

var firstChoice = lazy(`^[ =][{<\[]?([\w-]+)[,|][\w-]`)

// flagValue takes the first choice or the literal value that usage gives, or else a placeholder.
func flagValue(flag, usage string) string {
	name := asVariable(flag)
	if name == "TRANSPORT" {
		return "stdio"
	}
	for _, after := range mentionsOf(flag, usage) {
		if match := firstChoice().FindStringSubmatch(after); match != nil {
			return match[1]
		}
		if match := literalValue().FindStringSubmatch(after); match != nil && !isCredentialOrAddress(name) {
			return match[1] + match[2]
		}
	}
	return argumentValue(name, usage)
}
