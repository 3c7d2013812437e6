package diagnose

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Report is what a server's output says about its failure.
type Report struct {
	// Cause is the line that best explains the failure. It is empty if there was no output.
	Cause string
	// NeedsConfig says that the server asks for a variable, an argument or a file.
	NeedsConfig bool
	// Variables names the variables that the server asks for, the likeliest first.
	Variables []string
	// Obstacle is set if the failure is of a kind that configuration cannot mend.
	Obstacle Obstacle
	// Crashed says that the cause is an exception or a panic that asks for nothing.
	Crashed bool
	// HasStackTrace says that the output shows where in the code the failure happened.
	HasStackTrace bool
}

const (
	maxLines     = 400
	maxLineBytes = 1000
)

var (
	stackLine = lazy(`^(at .*(:\d+|\)|<anonymous>)( \{)?$|File ".*", line \d|Traceback \(most|goroutine \d|Node\.js v\d|Require stack:|- /|throw |` +
		`note: run with|exit status \d|(node:|file://|/)\S*:\d+( \+0x\w+)?$|\(Use .node --trace|npm (warn|notice)|[\W_]*$)`)
	stackFrame = lazy(`(?m)^\W*(at .*:\d+|File ".*", line \d|Traceback \(most)`)
	thrown     = lazy(`(^|\W)(\w*(Error|Exception)( \[\w+\])?:|panic:|panicked at|(?i:fatal))`)
	complaint  = lazy(`(?i)\b(error|failed|failure|cannot|can't|could not|couldn't|unable|invalid|denied|refused|not found|no such)\b`)
	aside      = lazy(`(?i)^\W*(\S+\s+){0,2}\W*(warn|warning|info|debug|notice)\b|(Deprecation|Experimental|User|Future)Warning`)
	// broken matches missing or incompatible code. Such an error is never a request for
	// configuration, even if it is worded like one.
	broken = lazy(`(?i)cannot find (module|package)|no module named|\b(Syntax|Import|Reference)Error|shared librar|` +
		`TypeError: .*(unexpected keyword argument|no longer (accepts|supports))|AttributeError: (module \S+|type object \S+|'[A-MO-Z]\w*' object) has no attribute`)
	setting = `(argument|arg|option|flag|parameter|config\w*|\w+config|settings?|credentials?|token|key|secret|password|url|uri|dsn|` +
		`connection string|director(y|ies)|path|environment|variable|env|context|subcommand)s?`
	request = lazy(`(?i)^\W*usage(:|$)|\b(please|must|need to|have to) (provide|specify|set|supply|pass|configure)|` +
		`\bmust be (set|provided|specified|configured|defined|supplied)|\b(missing|requires?|required|needs?|expected)\b.{0,60}\b` + setting + `\b|` +
		`\b` + setting + `\b.{0,60}\b(required|missing|not (been )?(set|provided|specified|configured|defined|given))\b|` +
		`\bno\b.{0,30}\b` + setting + `\b.{0,30}\b(provided|specified|found|given|set|configured)\b|--[\w-]+.{0,30}\brequired|` +
		`\b\w*config\w*\b.{0,80}(not found|no such file|does not exist)|(enoent|no such file|not find|not read|not load).{0,120}(config|credentials|\.env\b)|` +
		`\binvalid (configuration|config)\b`)
)

// Read works out why a server failed. The output must already be free of secrets and terminal
// codes.
func Read(output string) Report {
	lines := meaningful(output)
	r := Report{Variables: variables(lines), HasStackTrace: stackFrame().MatchString(output)}
	best, bestScore := -1, 0
	for i, line := range lines {
		// Among lines with the same score, the last wins, because it is closest to the exit. Among
		// lines that ask for configuration the first wins, because the later ones only explain it.
		if s := score(line, r.Variables); s > bestScore || s == bestScore && s < asks {
			best, bestScore = i, s
		}
	}
	if best < 0 {
		return r
	}
	r.Cause = lines[best]
	for _, next := range lines[best+1 : min(len(lines), best+4)] {
		if !strings.ContainsAny(lines[best][len(lines[best])-1:], ":[{") {
			break
		}
		r.Cause += " " + next
	}
	r.NeedsConfig = bestScore != isBroken && (bestScore >= asks || len(r.Variables) > 0)
	r.Crashed = bestScore == isThrown
	// A request for configuration outranks any sign that a runtime or the network is missing,
	// because help texts mention runtimes, and many servers fail to check for an update and
	// carry on.
	if obstacle, line := obstacleIn(lines); obstacle != "" && !r.NeedsConfig {
		// The cause should be a line that shows the obstacle, which may not be the line with
		// the best score. Of several failed connections the first matters, since the later
		// ones are often attempts to report it.
		if shown, _ := obstacleIn([]string{r.Cause}); shown != obstacle || obstacle == NeedsNetwork && thrown().MatchString(line) {
			r.Cause = line
		}
		r.Obstacle, r.Variables = obstacle, nil
	}
	return r
}

const (
	isAside = iota + 1
	isPlain
	complains
	isThrown
	asks
	asksLoudly
	isBroken
)

func score(line string, variables []string) int {
	loud := thrown().MatchString(line)
	switch {
	case isAsideOnly(line):
		return isAside
	case broken().MatchString(line):
		return isBroken
	case request().MatchString(line), strings.Contains(line, "error: unrecognized arguments"), slices.ContainsFunc(variables, func(name string) bool { return strings.Contains(line, name) }):
		if loud || complaint().MatchString(line) {
			return asksLoudly
		}
		return asks
	case loud:
		return isThrown
	case complaint().MatchString(line):
		return complains
	}
	return isPlain
}

// meaningful returns the lines of output without stack frames and quoted source code. It
// replaces each JSON log record by its message.
func meaningful(output string) (lines []string) {
	all := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	all = all[max(0, len(all)-maxLines):]
	for i, line := range all {
		underlined := i+1 < len(all) && strings.Contains(all[i+1], "^") && strings.Trim(all[i+1], " \t^~") == ""
		quoted := i > 0 && strings.HasPrefix(line, "    ") && strings.HasPrefix(strings.TrimSpace(all[i-1]), `File "`)
		line = logMessage(strings.TrimPrefix(strings.TrimSpace(line), "| "))
		line = strings.ToValidUTF8(line[:min(len(line), maxLineBytes)], "")
		if !underlined && !quoted && !stackLine().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func logMessage(line string) string {
	const deepest = 8
	if !strings.HasPrefix(line, "{") {
		return line
	}
	record := manifest.CutDeep(line, deepest)
	if !gjson.Valid(record) {
		return line
	}
	var parts []string
	for _, field := range gjson.GetMany(record, "level", "msg", "message", "event", "error", "err", "error.message", "err.message") {
		if field.Str != "" && !slices.Contains(parts, field.Str) {
			parts = append(parts, field.Str)
		}
	}
	if len(parts) == 0 || len(parts) == 1 && gjson.Get(record, "level").Str != "" {
		return line
	}
	return strings.Join(parts, ": ")
}
