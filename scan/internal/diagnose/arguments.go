package diagnose

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

var (
	stdioSwitch = lazy(`(^|[\s\[|"'` + "`" + `(])(--(?:mcp|stdio))($|[^\w-])`)
	stdioChoice = lazy(`(--(?:transport|transport-type|mode|protocol))\b[^\n]{0,120}?\bstdio\b`)
	demand      = lazy(`(?i)\b(required|missing|must (be )?(provide|specif|suppl|pass|set|give)\w*|please (provide|specify|supply|pass)|not (provided|specified|given)|expected (input|argument|a value)|needs?|requires)\b`)
	longFlag    = lazy(`(?:^|[^\w-])(--[a-zA-Z][\w-]{0,40})`)
	// The argument parsers yargs and cobra name missing flags without their dashes.
	bareFlags = lazy(`(?i)missing required (?:argument|option|flag)s?: ([\w-]+(?:, [\w-]+)*)$|required flag\(s\) ("[\w-]+"(?:, "[\w-]+")*) not set`)
	// The first form is how argparse names missing positional arguments, and the second is how
	// commander and click do.
	namedPositionals = lazy(`(?i)arguments are required: (.*)|missing (?:required )?argument ['"<]([\w -]+)`)
	asksPositional   = lazy(`(?i)\b(as (an?|the) (\w+[ -]){0,2}argument|positional|non-option arguments|accepts \d arg|argument is (required|missing))`)
	asksDSN          = lazy(`(?i)\b(dsn|connection (string|ur[il])|database ur[il])\b`)
	slot             = lazy(`(\[)?<([\w -]+)>|\[([a-zA-Z][\w -]*)\]`)
	flagAndValue     = lazy(`(^|[\s\[])--?[a-zA-Z][\w-]*([ =](<[^>]*>|[A-Z_]+\b))?`)
	objectionToValue = lazy(`(?i)argument --?\S+ invalid|invalid (value|argument) .{0,60}for\b|argument .{1,60} is invalid|invalid values:`)
	objection        = lazy(`(?i)\b(unknown|unrecogni[sz]ed|unexpected|invalid|no such|too many|bad)\b.{0,20}\b(options?|flags?|arguments?|(sub)?commands?|choice)\b|flag provided but not defined`)
)

// Objects reports whether output rejects one of the arguments as unknown. A complaint about a
// flag's value does not count, since another value may work.
func Objects(output string, args []string) bool {
	return slices.ContainsFunc(meaningful(output), func(line string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			before, _, _ := strings.Cut(strings.ToLower(line), "expected '")
			unknown := objection().MatchString(line) && !objectionToValue().MatchString(line) && strings.Contains(before, strings.ToLower(strings.TrimLeft(arg, "-")))
			// A program without subcommands may take one for the name of a file.
			mistaken := isServing(arg) && complaint().MatchString(line) && (strings.Contains(before, "'"+arg+"'") || strings.Contains(before, `"`+arg+`"`))
			return unknown || mistaken
		})
	})
}

// StdioFlags returns the flags that output offers for speaking MCP on stdio.
func StdioFlags(output string, given []string) []string {
	if match := stdioSwitch().FindStringSubmatch(output); match != nil && !hasFlag(given, match[2]) {
		return []string{match[2]}
	}
	if match := stdioChoice().FindStringSubmatch(output); match != nil && !hasFlag(given, match[1]) {
		return []string{match[1], "stdio"}
	}
	return nil
}

// hasFlag reports whether args contain the flag, alone or as in --flag=value.
func hasFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

// RequiredFlags returns the flags that output demands, each with a placeholder if it takes a
// value. If output demands a credential or an address in words, the matching flag is looked up
// in output and in help.
func RequiredFlags(output, help string, given []string) (args []string) {
	const maxArgs = 16
	usage := output + "\n" + help
	for _, line := range meaningful(output) {
		if !demand().MatchString(line) || isAsideOnly(line) {
			continue
		}
		flags := flagsIn(line)
		if len(flags) == 0 {
			flags = flagsDescribedBy(line, usage)
		} else if strings.Contains(line, " or --") || strings.Contains(strings.ToLower(line), "one of") {
			flags = flags[:1]
		}
		for _, flag := range flags {
			if len(args) < maxArgs && !hasFlag(given, flag) && !hasFlag(args, flag) && !slices.Contains([]string{"--help", "--version", "--stdio"}, flag) {
				ways := withValue(flag, usage)
				args = append(args, ways[len(ways)-1]...)
			}
		}
	}
	return args
}

func flagsIn(line string) (flags []string) {
	if match := bareFlags().FindStringSubmatch(line); match != nil {
		for name := range strings.SplitSeq(match[1]+match[2], ",") {
			flags = append(flags, "--"+strings.Trim(name, ` "-`))
		}
		return flags
	}
	// Anything after "usage:" is an example, which includes optional flags too.
	line = usageStart().Split(line, 2)[0]
	for _, match := range longFlag().FindAllStringSubmatch(line, maxVariables) {
		flags = append(flags, match[1])
	}
	return flags
}

// flagsDescribedBy returns the flags in usage that a line describes in words, such as
// --api-key for "An API key is required".
func flagsDescribedBy(line, usage string) (flags []string) {
	said := strings.Join(text.Words(line), "")
	for _, match := range longFlag().FindAllStringSubmatch(usage, maxLines) {
		if name := asVariable(match[1]); isCredentialOrAddress(name) && strings.Contains(said, strings.Join(text.Words(name), "")) {
			flags = append(flags, match[1])
		}
	}
	return flags
}

// RequiredValues returns placeholders for the positional arguments that output demands.
func RequiredValues(output string) (args []string) {
	const maxValues = 4
	for _, name := range positionalsIn(meaningful(output)) {
		if len(args) < maxValues && !text.OneOf(asVariable(name), "COMMAND SUBCOMMAND CMD OPTIONS FLAGS ARGS") {
			args = append(args, argumentValue(asVariable(name), output))
		}
	}
	return args
}

func positionalsIn(lines []string) (names []string) {
	var demanded string
	for _, line := range lines {
		if match := namedPositionals().FindStringSubmatch(line); match != nil {
			return slices.DeleteFunc(strings.Split(match[1]+match[2], ", "), func(name string) bool { return !isPlainName(name) })
		}
		if demanded == "" && demand().MatchString(line) && !isAsideOnly(line) {
			demanded = usageStart().Split(line, 2)[0]
		}
	}
	for i, line := range lines {
		at := usageStart().FindStringIndex(line)
		if at == nil {
			continue
		}
		if line = line[at[1]:]; line == "" && i+1 < len(lines) {
			line = lines[i+1]
		}
		for _, match := range slot().FindAllStringSubmatch(flagAndValue().ReplaceAllString(line, "$1"), -1) {
			// An argument in square brackets is optional, so it counts only if the error is
			// about it.
			name, optional := match[2]+match[3], match[1] != "" || match[3] != ""
			if !optional || strings.Contains(asVariable(demanded), asVariable(name)) {
				names = append(names, name)
			}
		}
		break
	}
	wantsDSN := asksDSN().MatchString(demanded) && len(flagsIn(demanded)) == 0
	if len(names) == 0 && (wantsDSN || asksPositional().MatchString(demanded)) {
		// There is no usage line, so the error's own words must show what kind of value is
		// wanted.
		return []string{kindOfValue(demanded)}
	}
	return names
}

func isPlainName(name string) bool { return name != "" && name[0] != '-' && name[0] != '{' }

func kindOfValue(sentence string) string {
	said := "_" + asVariable(sentence) + "_"
	for _, kind := range []string{"DATABASE_URL", "CONNECTION_STRING", "DSN", "URL", "URI", "DIRECTORY", "FOLDER", "PATH"} {
		if strings.Contains(said, "_"+kind+"_") {
			return kind
		}
	}
	return "VALUE"
}

// asVariable spells a flag or a phrase as the name of a variable.
func asVariable(s string) string { return strings.ToUpper(strings.Join(text.Words(s), "_")) }

// argumentValue returns a placeholder of the shape that name, or an example in usage, asks for.
func argumentValue(name, usage string) string {
	last := lastWord(name)
	example := dsn(usage, Setting{})
	switch {
	case last == "TRANSPORT":
		return "stdio"
	case last == "PORT":
		return "8080"
	case text.OneOf(last, "DIR DIRS DIRECTORY DIRECTORIES FOLDER ROOT WORKSPACE REPOSITORY VAULT"), last == "PATH" && !strings.Contains(name, "DB") && !strings.Contains(name, "FILE"):
		return "."
	case example != "" && (isAddress(name) || text.OneOf(last, "DB DATABASE CONNECTION VALUE")):
		return example
	}
	return Placeholder(name)
}

// IsUsage reports whether a line begins a usage text.
func IsUsage(line string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "usage")
}
