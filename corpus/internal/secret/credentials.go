package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Credentials returns the credentials in a variable or a header, in each form
// that a server may come to hold them, and none for an ordinary setting.
//
// What it returns is masked in the server's tools too, where a setting such as
// ENABLED_TOOLS=delete_note would change what is graded. So the name decides
// where it can, and otherwise the value: words, lists of words, numbers, paths
// and addresses are settings. A password inside a setting still counts.
func Credentials(name, value string) []string {
	var found collector
	value = strings.TrimSpace(value)
	found.inside(value, oneValue)
	switch {
	case harmless(value):
	case Named(name), generated(value) && !namesSetting(name):
		Known(name, value, found.add)
		found.parts(name, value)
	case !namesSetting(name) && !strings.Contains(value, "://") && !isPath(value) && len(found) == 0 && opaque(value):
		Known("", value, found.add)
	}
	return found.sorted()
}

// CredentialsInCommand is Credentials for a program and its arguments.
func CredentialsInCommand(argv []string) []string {
	var found collector
	if len(argv) > 0 {
		ArgsOf(argv[0], argv[1:], found.add)
	}
	// Where findings overlap they are masked as one, but a server may echo each alone.
	for i, arg := range argv {
		found.inside(arg, extent(i > 0 && !isCode(strings.TrimLeft(argv[i-1], "-"), arg)))
	}
	return found.sorted()
}

type collector []string

func (c *collector) inside(s string, e extent) {
	for _, found := range (Rules{}).find(s, e) {
		Known(found.name, s[found.start:found.end], c.add)
	}
}

// add is a Replacer that notes a secret and leaves it in place.
func (c *collector) add(name, value string) string {
	if namesField(name) && !opaque(value) && !generated(value) {
		return value
	}
	*c = append(*c, value)
	if decoded, err := url.PathUnescape(value); err == nil {
		*c = append(*c, decoded)
	}
	// ODBC puts a password in braces.
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		*c = append(*c, value[1:len(value)-1])
	}
	return value
}

// parts adds what a server gets by taking a header's value apart.
func (c *collector) parts(name, value string) {
	if hasWord(name, "cookie cookies") {
		for cookie := range strings.SplitSeq(value, ";") {
			if _, content, found := strings.Cut(cookie, "="); found {
				c.add("", strings.Trim(content, `" `))
			}
		}
	}
	scheme, token, _ := strings.Cut(value, " ")
	if token = strings.TrimSpace(token); token == "" || !hasWord(name, "authorization") || harmless(token) {
		return
	}
	c.add("", token)
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
		// With no password, the user's name is the key.
		user, pass, _ := strings.Cut(string(pair), ":")
		if c.add("", pass); pass == "" {
			c.add("", user)
		}
	}
}

func (c collector) sorted() []string {
	c = slices.DeleteFunc(c, func(value string) bool {
		return harmless(value) || oneOf(strings.ToLower(value), "enabled disabled required optional")
	})
	slices.Sort(c)
	if len(c) == 0 {
		return nil
	}
	return slices.Compact(c)
}

// namesSetting reports whether the last word of a name says what kind of setting it is.
func namesSetting(name string) bool {
	return oneOf(lastWord(name), `tool tools toolset toolsets features capabilities scopes services groups categories
		mode level format model region zone locale lang language timezone tz version transport accept type agent
		user username pguser name database pgdatabase db schema table host pghost hostname domain port path dir directory folder file root
		prefix suffix policy strategy backend header method provider timeout ttl limit`)
}

// namesField reports whether a name that sounds like a credential's is more
// likely that of a record's field or of a choice, as SORT_KEY and AUTH_STRATEGY are.
func namesField(name string) bool {
	return namesSetting(name) || hasWord(name, "key keys") &&
		hasWord(name, "sort primary foreign partition group order cache project space issue board index row idempotency")
}

func isPath(value string) bool {
	return strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || strings.Contains(value, `:\`)
}

// opaque reports whether a value holds more than the words and small numbers
// that a list of tools, a region, a user or a host is made of.
func opaque(value string) bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`_-.,:;/\=@*|^$?&~"'()[]{}`, r) }
	return slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(word string) bool { return !isWord(word) })
}

// isWord accepts the likes of "postgres", "getUserById", "base64encode" and "5432".
func isWord(s string) bool {
	const longestWord, longestNumber = 40, 5
	var digits, numbers, humps int
	var previous rune
	for _, r := range s {
		switch {
		case unicode.IsDigit(r):
			if digits++; !unicode.IsDigit(previous) {
				numbers++
			}
		case !unicode.IsLetter(r):
			return false
		case unicode.IsUpper(r) && unicode.IsLower(previous):
			humps++
		}
		previous = r
	}
	// Words joined in camel case are longer than the runs of random letters.
	return len(s) <= longestWord && numbers <= 1 && digits <= longestNumber && 4*humps <= len(s)+1
}
