package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Credentials returns the credentials in a variable or a header, in every form in which a
// server may later print them. It returns none for an ordinary setting.
//
// The results are masked in the server's tools too, so mistaking a setting such as
// ENABLED_TOOLS=delete_note for a credential would change what is graded. If the name does not
// show which it is, the value decides: words, lists of words, numbers, paths and addresses are
// settings. A password inside such a setting is still returned.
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

// CredentialsInCommand is like Credentials, for a program and its arguments.
func CredentialsInCommand(argv []string) []string {
	var found collector
	if len(argv) > 0 {
		Args(argv[0], argv[1:], found.add)
	}
	// Args merges secrets that overlap. A server may print each of them alone, so they are
	// collected separately too.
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

// add is a Replacer that collects a secret and returns it unchanged.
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

// parts collects the secrets that a server gets by parsing a header: each cookie's value, the
// token after an authorization scheme, and the password in Basic credentials.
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
		// If there is no password, the user name is the API key.
		user, pass, _ := strings.Cut(string(pair), ":")
		if c.add("", pass); pass == "" {
			c.add("", user)
		}
	}
}

func (c collector) sorted() []string {
	c = slices.DeleteFunc(c, func(value string) bool {
		return harmless(value) || text.OneOf(strings.ToLower(value), "enabled disabled required optional")
	})
	slices.Sort(c)
	if len(c) == 0 {
		return nil
	}
	return slices.Compact(c)
}

// namesSetting reports whether the last word of a name marks it as an ordinary setting, as
// MODE and REGION do.
func namesSetting(name string) bool {
	return text.OneOf(lastWord(name), `tool tools toolset toolsets features capabilities scopes services groups categories
		mode level format model region zone locale lang language timezone tz version transport accept type agent
		user username pguser name database pgdatabase db schema table host pghost hostname domain port path dir directory folder file root
		prefix suffix policy strategy backend header method provider timeout ttl limit`)
}

// namesField reports whether a name only sounds like that of a credential, and more likely
// holds a field's name or an option, as SORT_KEY and AUTH_STRATEGY do.
func namesField(name string) bool {
	return namesSetting(name) || hasWord(name, "key keys") &&
		hasWord(name, "sort primary foreign partition group order cache project space issue board index row idempotency")
}

func isPath(value string) bool {
	return strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || strings.Contains(value, `:\`)
}

// opaque reports whether a value contains anything other than words and small numbers.
// Settings such as a list of tools, a region, a user or a host contain only those.
func opaque(value string) bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`_-.,:;/\=@*|^$?&~"'()[]{}`, r) }
	return slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(word string) bool { return !isWord(word) })
}

// isWord reports whether s reads as a word or a small number, as "postgres", "getUserById",
// "base64encode" and "5432" do.
func isWord(s string) bool {
	const maxWordBytes, maxDigits = 40, 5
	var digits, numbers, innerCapitals int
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
			innerCapitals++
		}
		previous = r
	}
	// Capitals are rarer in camel case than in random letters, so a word may have about one in
	// every four characters.
	return len(s) <= maxWordBytes && numbers <= 1 && digits <= maxDigits && 4*innerCapitals <= len(s)+1
}
