package diagnose

import (
	"cmp"
	"slices"
	"strings"
)

// A subcommand is tried only if it consists entirely of servingWords, so nothing such as init
// or delete is ever run. The likeliest words come first.
var servingWords = []string{"mcp", "stdio", "start", "serve", "server", "run"}

var (
	usageStart     = lazy(`(?i)\busage:?(\s+|$)`)
	heading        = lazy(`^\W*[A-Z][A-Za-z ]*:?$`)
	commandEnd     = lazy(`\s{2,}|\t|\s-|:\s|\s?[\[<{(#]`)
	speaksOfChoice = lazy(`(?i)\b((sub)?commands?|expected|choose|one of|did you mean|try|use|run|start it|usage)\b`)
	quotedWords    = lazy("[\"'`]([\\w@/. -]+)[\"'`]")
	choiceList     = lazy(`[{<\[(]([\w-]+(?:\s?[,|]\s?[\w-]+)*)[}>\])]|(?i:commands?(?: are)?|one of):? ([\w-]+(?:(?:,|,? or|,? and| ?\|) ?[\w-]+)*)|(?i:use|try|run):\s+([\w@/. -]+)$`)
	choiceBreak    = lazy(`,? (or|and) |[,|]`)
	flagWithValue  = lazy(`--?[\w-]+[ =][{<\[(][^}>\])]*[}>\])]`)
	hasCommands    = lazy(`(?im)^\W*(\w+ )?(sub)?commands\W*$|\b(specify|missing|need|requires?|no|provide)\b.{0,20}\b(sub)?command\b`)
)

// Subcommands returns the subcommands in output that sound as if they start the server, the
// likeliest first. given holds the arguments that were already passed, and each result is
// meant to follow them.
func Subcommands(output string, given []string) (found [][]string) {
	offer := func(words []string) {
		if path := continuation(servingTail(words), given); len(path) > 0 && !slices.ContainsFunc(found, func(p []string) bool { return slices.Equal(p, path) }) {
			found = append(found, path)
		}
	}
	var program string
	inUsage := false
	for _, line := range boundedLines(output) {
		line = strings.NewReplacer("│", " ", "┃", " ").Replace(line)
		trimmed := strings.TrimSpace(line)
		indented := trimmed != "" && (line[0] == ' ' || line[0] == '\t')
		if at := usageStart().FindStringIndex(trimmed); at != nil {
			trimmed, inUsage = trimmed[at[1]:], true
		} else if !indented && trimmed != "" || heading().MatchString(trimmed) {
			inUsage = false
		}
		if stackLine().MatchString(trimmed) {
			continue
		}
		if words := commandWords(trimmed, inUsage); len(words) > 0 && (inUsage || indented) {
			if inUsage {
				program = cmp.Or(program, words[0])
			}
			// The program's own name is dropped, since it may itself be a word such as mcp or
			// server.
			if words[0] == program && (inUsage || len(words) > 1) {
				words = words[1:]
			}
			offer(words)
		}
		if inUsage || indented || speaksOfChoice().MatchString(trimmed) {
			for _, choice := range choicesIn(trimmed, speaksOfChoice().MatchString(line)) {
				offer(strings.Fields(choice))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b []string) int { return cmp.Or(likeliness(a)-likeliness(b), len(b)-len(a)) })
	// A general-purpose program may leave mcp out of its help, and its serve or run may mean
	// something else. So mcp is tried first unless the help has a clearer choice.
	vague := len(found) == 0 || likeliness(found[0]) > slices.Index(servingWords, "start")
	if vague && hasCommands().MatchString(output) && !slices.ContainsFunc(given, isServing) {
		found = slices.Insert(found, 0, []string{"mcp"})
	}
	return found
}

// boundedLines returns the first lines of output, which is where a help text lists its
// commands.
func boundedLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		if len(lines) == maxLines {
			break
		}
		lines = append(lines, strings.TrimRight(line[:min(len(line), maxLineBytes)], "\r\n"))
	}
	return lines
}

// commandWords returns the words of a usage line or of a row in a list of
// commands, up to its options or its explanation.
func commandWords(line string, usage bool) []string {
	const maxWords = 5
	line = strings.TrimLeft(line, "$>*•- ")
	if usage {
		line = strings.NewReplacer(" -y ", " ", " [options] ", " ", " [OPTIONS] ", " ", " [flags] ", " ").Replace(line)
	}
	command, _, _ := strings.Cut(commandEnd().Split(line, 2)[0], "|")
	if words := strings.Fields(strings.TrimSuffix(strings.Split(command, ",")[0], ":")); len(words) <= maxWords {
		return words
	}
	return nil
}

// choicesIn returns the choices that a line lists, as in {start,stop}. With quotesToo, it also
// returns the words that the line quotes.
func choicesIn(line string, quotesToo bool) (choices []string) {
	line = flagWithValue().ReplaceAllString(line, "")
	for _, list := range choiceList().FindAllStringSubmatch(line, -1) {
		// One word in brackets is a value to fill in, as in <server>.
		if items := choiceBreak().Split(list[1]+list[2]+list[3], -1); len(items) > 1 || list[1] == "" || list[0][0] == '{' {
			choices = append(choices, items...)
		}
	}
	if quotesToo {
		for _, quoted := range quotedWords().FindAllStringSubmatch(line, -1) {
			choices = append(choices, quoted[1])
		}
	}
	return choices
}

func isServing(word string) bool {
	return !slices.ContainsFunc(strings.Split(word, "-"), func(part string) bool { return !slices.Contains(servingWords, part) })
}

// servingTail returns the run of servingWords at the end of a command.
func servingTail(words []string) []string {
	start := len(words)
	for start > 0 && isServing(words[start-1]) {
		start--
	}
	return words[start:]
}

// continuation drops the first words of a subcommand if they were already passed.
func continuation(path, given []string) []string {
	for len(path) > 0 && slices.Contains(given, path[0]) {
		path = path[1:]
	}
	return path
}

func likeliness(path []string) int {
	best := len(servingWords)
	for _, word := range strings.Split(strings.Join(path, "-"), "-") {
		best = min(best, slices.Index(servingWords, word))
	}
	return best
}
