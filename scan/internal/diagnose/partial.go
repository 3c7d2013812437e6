package diagnose

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	// Only the start of a log is read, because that is where a server reports how it is set
	// up.
	maxReadBytes = 32 << 10
	credential   = `(credentials?|(api|access|auth\w*|secret)[ _-]?(key|token)s?|tokens?|\w+_(key|token|secret|password|url|uri|dsn))`
	someTools    = `(tools|toolsets?)`
)

var (
	sentenceEnd = lazy(`[.!]\s+|\n`)
	// A sentence such as "write tools are disabled in this mode" must match both toolsWithheld
	// and withheldBecause.
	toolsWithheld = lazy(`(?i)\b` + someTools + `\b.{0,60}\b(disabled|hidden|unavailable|omitted|skipped|withheld|limited|(not|n't) (be )?(available|enabled|registered|loaded|listed|exposed|shown))\b|` +
		`\b(disabl|hid|skipp|omitt|exclud)(ing|ed|den)\b.{0,40}\b` + someTools + `\b|\bonly\b.{0,40}\b` + someTools + ` (are|is|will be) (available|enabled|registered|loaded|listed|exposed|shown)\b|` +
		`\b(expos|register|list|load|show)ing only\b.{0,40}\b` + someTools + `\b`)
	withheldBecause = lazy(`(?i:\b(` + credential + `|mode|(un)?configured|(un)?authenticat\w+|sign(ed)? in|log(ged)? in|licen[cs]e|by default)\b)|\b[A-Z]+_[A-Z_]+\b|\s--[a-z]`)
	moreOnOffer     = lazy(`(?i)\b(set|pass|provide|supply|configure|add|use|run with|start with|restart with|sign in|log in|authenticate)\b.{0,100}` +
		`\b(to (enable|unlock|expose|register)\b.{0,40}|(for|to (get|see|access|load)) (all|more|additional|every|the (full|other|remaining|rest))\b.{0,30})\b` + someTools + `\b`)
	reducedMode = lazy(`(?i)\b(running|starting|started|operating|server is|runs) in (an? |the )?(read[ -]?only|limited|restricted|reduced|minimal|lite|demo|setup|degraded|unauthenticated|anonymous|keyless|guest) mode\b|` +
		`\b(read[ -]?only|limited|restricted|minimal|demo|setup) mode( is|:)? (on|enabled|active|true)\b`)
	credentialMissing = lazy(`(?i)\b(no|missing) (\w+ ){0,2}` + credential + `\b|\b` + credential + `\b.{0,30}\b(not (been )?(set|found|provided|configured|given)|is (missing|unset))\b`)
	// costsNoTools matches sentences which say that a missing credential affects something
	// other than the list of tools, such as rate limits.
	costsNoTools = lazy(`(?i)\b(calls?|requests?|operations?|tools?) (will|may|would) (fail|return|error)|\bno (\w+ ){1,3}(required|needed|necessary)\b|\brate.?limit|\b(telemetry|analytics|tracing|metrics|sentry_dsn)\b|` +
		`\b(all|every) (\d+ )?tools? (are|is|remains?) (available|enabled|listed)|\b(no|0) tools (are |were )?(disabled|hidden|skipped)|\b(disabled|hidden|skipped|excluded) tools\W+(0|none)\b|tools\W+\[\]`)
	// A sentence such as "only the tools with configured credentials are registered" must
	// match all of the next three patterns.
	toolsAppear = lazy(`(?i)\b` + someTools + `\b.{0,100}\b(register(ed|s)?|exposed|listed|loaded|enabled|activated|appears?|shown|shows? up|visible|available)\b|` +
		`\b(registers?|registered|exposes?|lists|loads|enables|activates|available|visible)\b.{0,60}\b` + someTools + `\b`)
	onCondition     = lazy(`(?i)\b(only|unless|depends?|depending|conditionally|based on|according to)\b`)
	beingConfigured = lazy(`(?i)\b(configured|credentials?|(api|access)[ _-]?(key|token)s?|env(ironment)? var\w*)\b`)
	// advice matches a verb, and adviceItem each flag or variable that follows it.
	advice       = lazy(`(?i)\b(set|pass|add|use|provide|(run|start|restart|launch)( it)? with|(enable|unlock)\b.{0,40}\bwith)\s`)
	adviceItem   = lazy(`(?:^|[^\w-])(--[a-zA-Z][\w-]*|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)(?:=["']?([\w,-]+)| (all|full)\b)?`)
	stillWorking = lazy(`(?i)\b(\w+ tools) (?:will )?(?:still work|remain available|are still available)\b`)
	supposition  = lazy(`(?i)^\W*(if|when|unless|should|in case|never|do not|don't)\b`)
	localDetail  = lazy(`(^|[\s"'(=])(~?/|[A-Za-z]:\\|\w+://)[^\s"')]+`)
)

// ShortListSign returns the sentence in which a running server's log or
// instructions say that it holds tools back, or "". The sentence has no paths
// or addresses, since reports publish it.
func ShortListSign(said string, given Given) string {
	const maxSignLength = 200
	for _, line := range unretractedLines(said) {
		if !mayTellOfShortList(line) {
			continue
		}
		if line = logMessage(strings.TrimSpace(line)); given.followsAdviceIn(line) {
			continue
		}
		for _, sentence := range sentenceEnd().Split(line, -1) {
			if tellsOfShortList(sentence, line) {
				return text.Clip(text.Line(localDetail().ReplaceAllString(strings.ToValidUTF8(sentence, ""), "$1…")), maxSignLength)
			}
		}
	}
	return ""
}

// unretractedLines returns the first lines of a log, without any warning that the
// server takes back at once, as in "No key found. Smart search tools are
// unavailable. Search tools still work with plain queries."
func unretractedLines(said string) (lines []string) {
	const warningLines = 2
	for line := range strings.Lines(said[:min(len(said), maxReadBytes)]) {
		if strings.Contains(line, "tools") {
			start := max(0, len(lines)-warningLines)
			kind := stillWorking().FindStringSubmatch(line)
			if kind != nil && strings.Contains(strings.ToLower(strings.Join(lines[start:], "")), strings.ToLower(kind[1])) {
				lines = lines[:start]
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Given holds the arguments and variables with which a server was launched.
type Given struct {
	Args []string
	Env  map[string]string
}

// followsAdviceIn reports whether a line suggests flags or variables, and the server
// already has them. Many servers print such advice whatever they were given.
func (g Given) followsAdviceIn(line string) bool {
	at := advice().FindStringIndex(line)
	if at == nil {
		return false
	}
	items, arguments := adviceItem().FindAllStringSubmatch(line[at[1]:], maxVariables), " "+strings.ReplaceAll(strings.Join(g.Args, " "), "=", " ")+" "
	followed := 0
	for _, item := range items {
		name, value := item[1], item[2]+item[3]
		actual, isSet := g.Env[name]
		// If the advice names no value, any value satisfies it, except one that turns a switch off.
		matches := strings.EqualFold(actual, value) || value == "" && !text.OneOf(strings.ToLower(actual), "false 0 no off")
		if isSet && matches || strings.Contains(arguments, " "+strings.TrimSpace(name+" "+value)+" ") {
			followed++
		}
	}
	return followed > 0 && (followed == len(items) || strings.Contains(line, " or "))
}

func listDependsOnCredentials(sentence string) bool {
	return toolsAppear().MatchString(sentence) && onCondition().MatchString(sentence) && beingConfigured().MatchString(sentence)
}

// mayTellOfShortList is a quick test that lets most lines skip the slow patterns.
func mayTellOfShortList(line string) bool {
	line = strings.ToLower(line)
	for _, word := range []string{"tool", "mode", "key", "token", "credential", "secret", "password", "_ur", "_dsn"} {
		if strings.Contains(line, word) {
			return true
		}
	}
	return false
}

func tellsOfShortList(sentence, line string) bool {
	switch {
	case costsNoTools().MatchString(sentence):
		return false
	case moreOnOffer().MatchString(sentence), listDependsOnCredentials(sentence):
		return true
	case supposition().MatchString(sentence):
		return false
	case credentialMissing().MatchString(sentence) && !costsNoTools().MatchString(line):
		return true
	}
	return reducedMode().MatchString(sentence) || toolsWithheld().MatchString(sentence) && withheldBecause().MatchString(line)
}

// MissedVariables returns the credentials and addresses that a running server
// says it does not have.
func MissedVariables(said string, given Given) (names []string) {
	for _, line := range unretractedLines(said) {
		if ShortListSign(line, given) != "" {
			names = appendCredentials(names, line)
		}
	}
	return names
}
