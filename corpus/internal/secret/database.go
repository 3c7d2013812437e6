package secret

import (
	"regexp"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// This file finds passwords in URLs and connection strings. It does not use a URL parser,
// because people often leave them unescaped: the password may contain any of @ / ' ? #, and
// the user name may contain an @.

const password = "password"

const (
	startPart   = `(?:^|[\s="'])`
	nextURLPart = `[,;=|"' ][A-Za-z][\w+.:-]*://`
	addressPart = `(?:(?:[\w-]+\.)+[A-Za-z]{2,}|\d+\.\d+\.\d+\.\d+|localhost)`
	userPart    = `(?P<user>(?:\$\{[^}]*\}|[\w.@%+-])+)`
)

var (
	urlScheme = text.LazyRegexp(`[A-Za-z][\w+.-]*://`)
	nextURL   = text.LazyRegexp(nextURLPart)
	urlEnd    = text.LazyRegexp(`[\s"]|` + nextURLPart)
	urlUser   = text.LazyRegexp(`^(?:\$\{[^}]*\}|[^\s/:?"'\[])*:`)
	urlPort   = text.LazyRegexp(`^(?:\d{1,5}|\$?\{[^}]*\}|\$[A-Z_]+)(?:$|[/?#;,\s"'])`)
	urlQuery  = text.LazyRegexp(`[?;][A-Za-z_][\w.-]+=`)
	webHost   = text.LazyRegexp(`@` + addressPart + `(?::[\w{}$]+)?[/?#]`)

	// Each of these four patterns captures the password in a group named "value".
	driverDSN = text.LazyRegexp(startPart + userPart + `:(?P<value>\S+)@(?:(?:tcp[46]?|unix|cloudsql[\w-]*)?\(|/\w)`)
	oracleDSN = text.LazyRegexp(`(?:jdbc:oracle:\w+:|\b(?:sqlplus|sql|expdp|impdp) +(?:-\w+ +)*["']?)[\w$#]+/(?P<value>\S+)@|` +
		startPart + `[\w$#]+/(?P<value>\S+)@(?://\w|[\w.-]+:\d{2,5}[/:])`)
	bareDSN   = text.LazyRegexp(startPart + userPart + `:(?P<value>[^\s/]\S*)@(?:` + addressPart + `(?:$|[\s"':/?])|[A-Za-z][\w.-]*(?::\d{2,5}\b|/\w))`)
	shortName = text.LazyRegexp(`(?i)(?:^|[\s?&;_-])(?:pw|psw|pword)=(?P<value>[^\s"'&;|<>()$` + "`" + `]+)`)

	passwordKey  = text.LazyRegexp(`(?i)(^|[;?&\s"'=])(?:ssl)?(?:password|passwd|pwd) *= *`)
	neighbourKey = text.LazyRegexp(`(?i)(?:^|[;?&\s"'=])(?:server|data source|host|driver|dsn|database|dbname|user|user id|username|uid) *=|://`)
	nextKey      = text.LazyRegexp(`; *(?:[A-Za-z][\w ]* *=|$)`)
)

func urlPasswords(s string, e extent) (spans []span) {
	for from := 0; ; {
		at := urlScheme().FindStringIndex(s[from:])
		if at == nil {
			return spans
		}
		scheme, start := strings.ToLower(s[from+at[0]:from+at[1]]), from+at[1]
		// A space normally ends a URL. It may be part of the password only in a database URL
		// that makes up the whole value.
		whole := e == oneValue && from == 0 && !isWeb(scheme) && !strings.ContainsAny(s[:at[0]], " \t\n\"'")
		rest := s[start:]
		if end := urlEnd().FindStringIndex(rest); end != nil && !whole {
			rest = rest[:end[0]]
		} else if next := nextURL().FindStringIndex(rest); next != nil {
			rest = rest[:next[0]]
		}
		if begin, end := passwordIn(scheme, rest); begin < end {
			spans = append(spans, span{start + begin, start + end, password})
		}
		from = start + len(rest)
	}
}

func isWeb(scheme string) bool {
	return strings.Contains(scheme, "http") || text.OneOf(scheme, "ws:// wss://")
}

// passwordIn returns the start and end of the password in rest, which is the part of a URL
// after its scheme. Both are 0 if there is no password.
func passwordIn(scheme, rest string) (begin, end int) {
	user := urlUser().FindString(rest)
	rest = rest[len(user):]
	first := strings.IndexByte(rest, '@')
	// In git@host:owner/name@revision, the colon starts a path.
	gitPath := strings.Contains(user, "@") && (strings.Contains(scheme, "ssh") || scheme == "git://")
	if user == "" || first < 0 || gitPath {
		return 0, 0
	}
	// What follows the colon may be a port, and the @ part of a path or a query.
	if urlPort().MatchString(rest) && (isWeb(scheme) || urlQuery().MatchString(rest[:first]) || strings.HasSuffix(rest[:first], "/")) {
		return 0, 0
	}
	if query := urlQuery().FindStringIndex(rest[first:]); query != nil && !reachesHost(rest[first+query[0]:]) {
		rest = rest[:first+query[0]]
	}
	if host := webHost().FindStringIndex(rest); host != nil && isWeb(scheme) {
		rest = rest[:host[0]+1]
	}
	return len(user), len(user) + strings.LastIndexByte(rest, '@')
}

// reachesHost reports whether text that looks like a query is really the end of a password.
// That is so if its last @ is followed by a host and a path. In a real query, an @ is more
// likely part of an email address.
func reachesHost(query string) bool {
	at := strings.LastIndexByte(query, '@')
	if at < 0 {
		return false
	}
	host, _, hasPath := strings.Cut(query[at:], "/")
	return hasPath && !strings.ContainsAny(host, "&;=")
}

// dsnPasswords finds the passwords in connection strings that are not URLs.
func dsnPasswords(s string, e extent) []span {
	spans := keyedPasswords(s, e)
	for _, pattern := range []*regexp.Regexp{driverDSN(), oracleDSN(), bareDSN(), shortName()} {
		if pattern != shortName() && !strings.Contains(s, "@") {
			continue
		}
		for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {
			found, user := span{name: password}, ""
			for group, role := range pattern.SubexpNames() {
				if start, end := m[2*group], m[2*group+1]; start >= 0 && role == "value" {
					found.start, found.end = start, end
				} else if start >= 0 && role == "user" {
					user = s[start:end]
				}
			}
			// A prefix such as "npm:" or "mailto:" looks like a user name before a password,
			// but starts a package name or an email address.
			notUser := text.OneOf(strings.ToLower(user), "npm jsr github gitlab bitbucket gist pypi pkg mailto sip xmpp acct") || strings.HasPrefix(user, "git@")
			before := s[max(0, m[0]-1000):found.start]
			inURL := strings.Contains(s[found.start-len(before)+strings.LastIndexAny(before, " \t\n\"")+1:found.end], "://")
			if !notUser && !inURL && !strings.HasPrefix(s[found.end:], "@sha256:") {
				spans = append(spans, found)
			}
		}
	}
	return spans
}

// keyedPasswords finds password=... in a URL's query, and in the connection strings of ODBC,
// .NET, JDBC and libpq. The value runs up to the separator that the string uses between its
// settings.
func keyedPasswords(s string, e extent) (spans []span) {
	keys := passwordKey().FindAllStringSubmatchIndex(s, -1)
	if len(keys) == 0 || !neighbourKey().MatchString(s) {
		return nil
	}
	for i, m := range keys {
		start, limit := m[1], len(s)
		if i+1 < len(keys) {
			limit = keys[i+1][0]
		}
		value, separator := s[start:limit], s[m[2]:m[3]]
		semicolons := separator == ";" || strings.HasSuffix(s[:m[2]], ";") || m[2] == 0 && nextKey().MatchString(value)
		switch {
		case e == freeText && !semicolons && separator != "?" && separator != "&" && !insideQuotes(s[:start]):
			// This is an assignment in a shell command. The general finders handle those, and
			// stop at shell syntax.
			continue
		case strings.HasPrefix(value, "{") && strings.Contains(value, "}"):
			value = value[:min(len(quoted(value))+2, len(value))]
		case strings.HasPrefix(value, "'"), strings.HasPrefix(value, `"`):
			start, value = start+1, quoted(value)
		case separator == "?" || separator == "&":
			value, _, _ = strings.Cut(value, "&")
		case semicolons:
			if next := nextKey().FindStringIndex(value); next != nil {
				value = value[:next[0]]
			}
		default:
			value, _, _ = strings.Cut(value, " ")
		}
		if e == freeText {
			value = beforeShellSyntax(s[:start], value)
		}
		if value != "" {
			spans = append(spans, span{start, start + len(value), password})
		}
	}
	return spans
}

// quoted returns the text between the opening quote or brace that value starts with and the
// matching closing one.
func quoted(value string) string {
	closing := value[0]
	if closing == '{' {
		closing = '}'
	}
	for i := 1; i < len(value); i++ {
		switch doubled := i+1 < len(value) && value[i+1] == closing; {
		case value[i] == '\\' && closing == '\'' && i+2 < len(value), value[i] == closing && doubled:
			i++
		case value[i] == closing:
			return value[1:i]
		}
	}
	return value[1:]
}

func insideQuotes(before string) bool {
	line := before[max(0, len(before)-1000):]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return strings.Count(line, `"`)%2 == 1 || strings.Count(line, "'")%2 == 1
}

// beforeShellSyntax cuts a value where a shell would end it or start a command.
func beforeShellSyntax(before, value string) string {
	stops := " \t\n\"`|<>"
	if !insideQuotes(before) {
		stops += ";&"
	}
	if end := strings.IndexAny(value, stops); end >= 0 {
		value = value[:end]
	}
	value, _, _ = strings.Cut(value, "$(")
	return strings.TrimRight(value, `'\`)
}
