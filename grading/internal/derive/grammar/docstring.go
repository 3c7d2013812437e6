package grammar

import "strings"

// documented returns what a tool's description says about one parameter, in the styles of
// Python's docstrings: "name: text", "name (str): text" and ":param name: text". Tools that
// are documented this way seldom repeat the text in their schemas.
func documented(description, name string) string {
	for at := 0; name != ""; at += len(name) {
		n := strings.Index(description[at:], name)
		if n < 0 {
			break
		}
		at += n
		if at == 0 || !strings.ContainsRune(" \t\n`*", rune(description[at-1])) {
			continue
		}
		rest := strings.TrimLeft(head(description[at+len(name):], maxParameterBytes), " `*")
		rest, _, _ = strings.Cut(rest, "\n")
		if strings.HasPrefix(rest, "(") {
			_, rest, _ = strings.Cut(rest, ")")
		}
		if text, ok := strings.CutPrefix(rest, ":"); ok && startsEntry(description[:at]) {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// startsEntry reports whether the given text ends where an entry in a list of arguments could
// start.
func startsEntry(before string) bool {
	before = strings.TrimRight(before, " \t`*-")
	return strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ":") || strings.HasSuffix(before, ":param")
}
