// Package secret finds the credentials written into arguments, URLs, settings
// and shell commands, so that they can be collected, masked or replaced.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A Replacer is called with each secret and a name for it, and returns the text that replaces
// the secret.
type Replacer func(name, value string) string

// Mask is the Replacer that hides a secret.
func Mask(_, _ string) string { return text.Mask }

// Rules select which kinds of secret are found. The zero value finds every known kind.
type Rules struct {
	// Format1 finds only the secrets that were masked in audit baselines of format 1. It is
	// used to recompute the digests that those baselines hold.
	Format1 bool
}

// Named reports whether a key or flag holds a credential itself, as API_TOKEN
// does and TOKEN_FILE, AUTH_MODE and --no-auth do not.
func Named(name string) bool { return Rules{}.named(name) }

func (r Rules) named(name string) bool {
	if !text.SecretName(name) && (r.Format1 || !text.OneOf(lastWord(name), "pw psw pword")) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return !slices.Contains([]string{"no", "disable", "enable", "skip", "use", "require", "allow"}, words[0]) &&
		!slices.Contains([]string{"file", "path", "dir", "mode", "type", "method", "scheme", "provider", "url", "endpoint",
			"host", "port", "name", "env", "var", "enabled", "disabled", "limit", "timeout", "ttl"}, words[len(words)-1])
}

// Value replaces the secrets in a setting's value. The whole value is replaced if its key is
// named like a credential or the value looks random. Otherwise only the secrets inside it are.
func Value(key, value string, replace Replacer) string { return Rules{}.Value(key, value, replace) }

// Value is like the function Value, but finds only the secrets that r selects.
func (r Rules) Value(key, value string, replace Replacer) string {
	if r.named(key) || generated(value) {
		return Known(key, value, replace)
	}
	return rewrite(value, r.find(value, oneValue), replace)
}

// Known replaces a value that is known to be a credential. It keeps a leading authentication
// scheme such as "Bearer", and references to variables, which are not secrets themselves.
func Known(key, value string, replace Replacer) string {
	scheme := authScheme().FindString(value)
	if harmless(value[len(scheme):]) {
		return value
	}
	if m := defaultedReference().FindStringSubmatch(value[len(scheme):]); m != nil {
		return scheme + m[1] + Known(key, m[2], replace) + "}"
	}
	return scheme + replace(key, value[len(scheme):])
}

// MaskCommand returns a program, unless it is empty, and its arguments, with their secrets masked.
func MaskCommand(program string, args []string) (masked []string) {
	if program != "" {
		masked = []string{Text(program, Mask)}
	}
	return append(masked, Args(program, args, Mask)...)
}

// Args replaces the secrets in a program's arguments. An argument also counts as a secret if
// the flag before it is named like a credential. The program is empty if it is not known.
func Args(program string, args []string, replace Replacer) []string {
	out := make([]string, len(args))
	var flags passwordFlags
	at := -1
	for word := range strings.FieldsSeq(program) {
		flags.next(word)
	}
	for i, arg := range args {
		previous := ""
		if i > 0 && at < 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "-") {
			previous = strings.TrimLeft(args[i-1], "-")
		}
		pair := keyValuePair().FindStringSubmatch(arg)
		switch at = flags.next(arg); {
		case Named(previous):
			out[i] = Known(previous, arg, replace)
		case at >= 0:
			out[i] = arg[:at] + Known(password, arg[at:], replace)
		case generated(arg) && pair == nil:
			out[i] = Known(cmp.Or(previous, "key"), arg, replace)
		case isCode(previous, arg):
			out[i] = Text(arg, replace)
		case pair != nil && (Named(pair[2]) || generated(pair[3]) || previous == "H" || previous == "header"):
			out[i] = pair[1] + Known(pair[2], pair[3], replace)
		default:
			out[i] = rewrite(arg, Rules{}.find(arg, oneValue), replace)
		}
	}
	return out
}

// isCode reports whether the argument after a flag such as -c is a script. A script that
// starts with an assignment must not be masked as a single KEY=VALUE pair.
func isCode(flag, arg string) bool {
	switch strings.ToLower(flag) {
	case "c", "lc", "ec", "command", "eval":
		return true
	}
	return flag == "e" && strings.Contains(arg, "(") && strings.Contains(arg, ")")
}

type span struct {
	start, end int
	name       string
}

// Text replaces the secrets in free text, such as a URL or a shell command.
func Text(s string, replace Replacer) string { return Rules{}.Text(s, replace) }

// Text is like the function Text, but finds only the secrets that r selects.
func (r Rules) Text(s string, replace Replacer) string {
	return rewrite(s, r.find(s, freeText), replace)
}

// An extent says where a password can end. Within a single argument or value, a password may
// contain spaces and quotes. In free text, a space or a quote ends it, because what follows
// may be a command.
type extent bool

const (
	oneValue extent = true
	freeText extent = false
)

func (r Rules) find(s string, e extent) []span {
	var spans []span
	for _, f := range finders() {
		spans = append(spans, f.find(s, r)...)
	}
	if r.Format1 {
		return spans
	}
	return slices.Concat(urlPasswords(s, e), dsnPasswords(s, e), flagPasswords(s), spans)
}

// rewrite replaces each span of s. Spans that overlap are replaced together, as one secret.
func rewrite(s string, spans []span, replace Replacer) string {
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		first := spans[i]
		for ; i < len(spans) && spans[i].start < first.end; i++ {
			first.end = max(first.end, spans[i].end)
		}
		out.WriteString(s[done:first.start] + Known(first.name, s[first.start:first.end], replace))
		done = first.end
	}
	return out.String() + s[done:]
}

// A finder finds one form of secret. Its pattern has one or more groups named "value", of
// which one matches the secret, and may have a group named "key".
type finder struct {
	pattern *regexp.Regexp
	// name is the secret's name if the pattern has no "key" group.
	name   string
	accept func(value string) bool
}

func (f finder) find(s string, r Rules) []span {
	var spans []span
	for from := 0; from < len(s); {
		m := f.pattern.FindStringSubmatchIndex(s[from:])
		if m == nil {
			break
		}
		found, next := span{name: f.name}, from+m[1]
		for group, role := range f.pattern.SubexpNames() {
			start, end := from+m[2*group], from+m[2*group+1]
			if start >= from && role == "key" {
				found.name = s[start:end]
			} else if start >= from && role == "value" {
				found.start, found.end = start, end
			}
		}
		if found.end > found.start && (f.accept == nil || f.accept(s[found.start:found.end])) {
			if f.name != "" || r.named(found.name) {
				spans = append(spans, found)
			}
		}
		from = next
	}
	return spans
}

func harmless(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "none", "null", "0", "1", "*", text.Mask:
		return true
	}
	return text.Placeholder(value) || onlyReferences().MatchString(value)
}

// generated reports whether s looks like a random key rather than a name. A Git commit hash is
// excluded, because it says which code runs and so must not be masked.
func generated(s string) bool {
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_+-", r)
	}
	if len(s) < 24 || s[0] == '-' || strings.ContainsFunc(strings.TrimRight(s, "="), foreign) || len(s) == 40 && strings.Trim(s, "0123456789abcdef") == "" {
		return false
	}
	// Joined words change case every few letters, but random text changes at about every
	// second one.
	digitChanges, caseChanges := 0, 0
	for i := 1; i < len(s); i++ {
		if previous, r := rune(s[i-1]), rune(s[i]); unicode.IsDigit(previous) != unicode.IsDigit(r) {
			digitChanges++
		} else if unicode.IsLetter(previous) && unicode.IsLetter(r) && unicode.IsUpper(previous) != unicode.IsUpper(r) {
			caseChanges++
		}
	}
	return digitChanges >= 6 || digitChanges > 0 && 20*(digitChanges+caseChanges) >= 9*len(s)
}

var (
	authScheme         = text.LazyRegexp(`^(?i:bearer|basic|token) +`)
	onlyReferences     = text.LazyRegexp(`^(?:[A-Za-z-]{1,20}\pZ+\$\{\w+\}|\$\{\w+(?::-)?\}|\$[A-Z_]+|[:$])+$`)
	defaultedReference = text.LazyRegexp(`^(\$\{\w+:-)([^{}]*)\}$`)
	keyValuePair       = text.LazyRegexp(`(?s)^(-{0,2}([\w.-]+)(?:=|: *))([^/].*)$`)
)

var finders = sync.OnceValue(func() []finder {
	const (
		key = `(?P<key>[\w.-]*(?i:secret|pass|credential|key|auth|cookie|token|pat|pwd|bearer|jwt|dsn|sig|mnemonic)[\w.-]*)`
		// An unquoted value ends at shell syntax, and a quoted value may not contain a command
		// substitution. So masking a secret in a hook never hides a command.
		bare  = `(?:\$\{[^}]*\}|[^\s"'\\` + "`" + `;&|<>()])+`
		value = `(?:'(?P<value>[^']*)'|\\?"(?P<value>(?:[^"\\$` + "`" + `]|\$[^("])*)\\?"|(?P<value>(?:(?i:bearer|basic|token) +)?` + bare + `))`
	)
	notFlag := func(value string) bool { return value[0] != '-' }
	return []finder{
		{pattern: regexp.MustCompile(`://(?:\$\{[^}]*\}|[^\s/:@"'$])*:(?P<value>[^\s/"']+)@`), name: "password"},
		{pattern: regexp.MustCompile(`(?i:https?|wss?)://(?P<value>[^\s/:@"']+):?@`), name: "token"},
		{pattern: regexp.MustCompile(`\$\{` + key + `:-(?P<value>[^}]+)\}`)},
		{pattern: regexp.MustCompile(key + `(?:=|\\?["']\s*:\s*|: +)` + value)},
		{pattern: regexp.MustCompile(`(?:^|\s)--?` + key + ` +` + value), accept: notFlag},
		{pattern: regexp.MustCompile(`\s(?:-u|--user) +["']?[\w.@-]+:(?P<value>` + bare + `)`), name: "password"},
		{pattern: regexp.MustCompile(`\b(?i:bearer) +(?P<value>[\w.~+/=-]{8,})`), name: "token"},
		{pattern: regexp.MustCompile(`\b(?P<value>(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_(?:live|test)_|sbp_|ntn_|npm_|hf_|AIza|AKIA)[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`), name: "token"},
		{pattern: regexp.MustCompile(`(?i:https?|wss?)://[^\s"'?#]*?/(?P<value>[\w=-]{24,})`), name: "key", accept: generated},
	}
})

// hasWord reports whether one of the words of name is in the list.
func hasWord(name, list string) bool {
	return slices.ContainsFunc(text.Words(name), func(word string) bool { return text.OneOf(word, list) })
}

func lastWord(name string) string {
	words := text.Words(name)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
