package diagnose

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	maxVariables = 16
	maxNameBytes = 80
	// listLength is how many lines a list of variables may run on below the line that asks for
	// them.
	listLength = 12
)

var (
	variableName = lazy(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)*\b(=(true|false|1|0)\b)?`)
	asking       = lazy(`(?i)\b(requir\w*|missing|must|needs?|unset|set|provide\w*|specif\w*|suppl\w*|defined?|undefined|configured?|export|env|environment|KeyError)\b`)
	aboutEnv     = lazy(`(?i)\b(env|environment|variables?|KeyError)\b`)
	// A name without an underscore could be any word in capitals, so oneWord requires the
	// sentence to treat it as a variable.
	oneWord = lazy(`\b(?:(?i:variable|env var|KeyError):? ['"$]?([A-Z][A-Z0-9]{2,})\b|` +
		`([A-Z][A-Z0-9]{2,})['"]? (?i:env\w* var\w*|(?:is )?not set|must be set))`)
	fieldName = lazy(`^[A-Za-z][A-Za-z0-9_]*$`)
	errorCode = lazy(`^(ERR|ERROR|E)_|_(ERROR|FOUND|FAILED|REQUIRED|MISSING|INVALID|DENIED)$|^(MISSING|INVALID|YOUR)_`)
)

// variables returns the variables that the lines ask for. If any is named like a credential or
// an address, it returns only those, because setting a switch that a help text mentions could
// change which tools the server lists.
func variables(lines []string) []string {
	var likely, others []string
	askedAt, envAt := -listLength-1, -listLength-1
	for i, line := range lines {
		// A help text also lists optional settings, so it is read only if the lines before it
		// named nothing.
		if len(likely) > 0 && strings.HasPrefix(strings.ToLower(line), "usage:") {
			break
		}
		// Pydantic names a missing field on one line, and says "Field required" on the next.
		if i+1 < len(lines) && strings.HasPrefix(strings.ToLower(lines[i+1]), "field required") && fieldName().MatchString(line) {
			likely = append(likely, strings.ToUpper(line))
		}
		if isAsideOnly(line) || text.OneOf(strings.TrimSuffix(line, ":"), usageHeadings) {
			continue
		}
		// In "--token TOKEN" and "--env value", neither word is about the environment.
		line = flagAndValue().ReplaceAllString(line, "$1")
		asked := asking().MatchString(line)
		if asked {
			askedAt = i
		}
		if asked && aboutEnv().MatchString(line) {
			envAt = i
		}
		var subject string
		if match := oneWord().FindStringSubmatch(line); asked && match != nil && line != strings.ToUpper(line) {
			subject = match[1] + match[2]
		}
		for _, name := range variableName().FindAllString(line, maxVariables*2) {
			compound := strings.Contains(name, "_")
			listed := i-envAt <= listLength && len(name) > 2 && strings.Trim(line, " -*•,'\"") == name
			usedAsVariable := envAt == i || text.SecretName(name) && strings.Contains(line, name+" is ")
			switch {
			case strings.Contains(name, "="), errorCode().MatchString(name):
			case compound && isCredentialOrAddress(name) && (i-askedAt <= listLength || complaint().MatchString(line)):
				likely = append(likely, name)
			case compound && asked, listed, name == subject && !text.OneOf(name, "ERROR FATAL MCP"),
				asked && len(name) > len("KEY") && isCredentialOrAddress(name) && usedAsVariable:
				others = append(others, name)
			}
		}
	}
	if len(likely) == 0 {
		likely = others
	}
	var names []string
	for _, name := range likely {
		names = appendVariable(names, name)
	}
	return names
}

func appendVariable(names []string, name string) []string {
	if len(names) < maxVariables && len(name) <= maxNameBytes && !text.SteersRuntime(name) && !slices.Contains(names, name) {
		return append(names, name)
	}
	return names
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '_')+1:] }

const (
	addressWords  = "URL URI ENDPOINT DSN WEBHOOK"
	usageHeadings = "USAGE NAME SYNOPSIS DESCRIPTION COMMAND COMMANDS SUBCOMMANDS TOPICS FLAGS OPTIONS ARGUMENTS ARGS POSITIONALS EXAMPLE EXAMPLES VERSION NOTES ALIASES"
)

func isAddress(name string) bool {
	return text.OneOf(lastWord(name), addressWords) || strings.HasSuffix(name, "CONNECTION_STRING")
}

// IsToken reports whether a variable is named like a credential that works by itself.
func IsToken(name string) bool { return text.OneOf(lastWord(name), "TOKEN KEY PAT") }

// isCredentialOrAddress reports whether a variable is named like a credential or an address.
func isCredentialOrAddress(name string) bool {
	last := lastWord(name)
	return text.SecretName(last) && !text.OneOf(last, "AUTH AUTHORIZATION") || isAddress(name) ||
		text.OneOf(last, "ID SID HOST HOSTNAME DOMAIN SUBDOMAIN USER USERNAME EMAIL ACCOUNT ORG TENANT PROJECT REGION DATABASE")
}

// Placeholder returns an obviously made-up value of the shape that the variable's name
// suggests.
func Placeholder(name string) string {
	last := lastWord(name)
	address := isAddress(name)
	switch {
	case address && strings.Contains(name, "MONGO"):
		return "mongodb://localhost/placeholder"
	case address && strings.Contains(name, "REDIS"):
		return "redis://placeholder.invalid"
	case address && strings.Contains(name, "MYSQL"):
		return "mysql://localhost/placeholder"
	case name == "DSN", address && slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		return text.OneOf(word, "DATABASE DB PG POSTGRES POSTGRESQL CONNECTION")
	}):
		return "postgresql://localhost/placeholder"
	case address:
		return "https://placeholder.invalid"
	case text.OneOf(last, "HOST HOSTNAME DOMAIN"):
		return "placeholder.invalid"
	case last == "EMAIL":
		return "placeholder@placeholder.invalid"
	}
	return "mcpsurvey-placeholder"
}

var aboutCredentials = lazy(`(?i)token|credential|api.?key|secret|password|authenticat|\blog ?in\b|\bsign.?in\b|\bconfig`)

// WantsCredentials reports whether the cause of a failure is about credentials,
// or about the settings that would hold them.
func WantsCredentials(cause string) bool { return aboutCredentials().MatchString(cause) }
