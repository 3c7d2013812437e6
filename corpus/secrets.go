package corpus

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
)

// keepPrivate files a value that is not written in the corpus, or is a header's.
// Masking a setting inside a tool would change what is graded, so a value is a
// secret only if its name says so or it does not read like a setting.
func (r *resolver) keepPrivate(name, value string) {
	switch {
	case value == "":
	case secret.Named(name) || !readsLikeSetting(value):
		r.secrets = append(r.secrets, value)
	default:
		r.settings = append(r.settings, value)
		secret.Text(value, r.collect)
	}
}

// collect is a secret.Replacer that notes a secret and leaves it in place.
func (r *resolver) collect(_, value string) string {
	r.secrets = append(r.secrets, value)
	if decoded, err := url.PathUnescape(value); err == nil {
		r.secrets = append(r.secrets, decoded)
	}
	return value
}

// collectSecrets finds the credentials in an expanded entry by where they stand and how they look.
func (r *resolver) collectSecrets(e *Entry) {
	secret.Args(slices.Concat([]string{e.Command}, e.Args), r.collect)
	secret.Args(e.Wrapper, r.collect)
	secret.Text(e.URL, r.collect)
	secret.Text(e.Bundle, r.collect)
	for name, value := range e.Env {
		secret.Value(name, value, r.collect)
	}
	for name, value := range e.Headers {
		// A media type is not private, and errors often quote one.
		if !strings.EqualFold(name, "Accept") && !strings.EqualFold(name, "Content-Type") {
			r.keepPrivate(name, value)
			secret.Value(name, value, r.collect)
		}
	}
	e.Secrets = slices.Compact(slices.Sorted(slices.Values(r.secrets)))
	e.Settings = slices.Compact(slices.Sorted(slices.Values(r.settings)))
	e.Settings = slices.DeleteFunc(e.Settings, func(value string) bool { return slices.Contains(e.Secrets, value) })
	if len(e.Settings) == 0 {
		e.Settings = nil
	}
}

// readsLikeSetting reports whether value is a path that exists, or is made of
// words and small numbers, as a list of tools, a region, a user or a host is.
func readsLikeSetting(value string) bool {
	if filepath.IsAbs(value) && exists(value) {
		return true
	}
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`_-.,:;/\=@*|^$?&~"'()[]{}`, r) }
	return !slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(word string) bool { return !isWord(word) })
}

// isWord accepts the likes of "postgres", "deleteNote", "ec2" and "5432".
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
	return len(s) <= longestWord && numbers <= 1 && digits <= longestNumber && 4*humps <= len(s)
}
