package observe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A swap replaces an entry's credentials with a placeholder. They all get the same
// placeholder, so that a header still matches the variable that the server compares it with.
type swap struct {
	secrets []string
	redact  func(string) string
}

func credentialSwap(e *corpus.Entry) swap {
	secrets := slices.Clone(e.Secrets)
	for _, given := range []map[string]string{e.Env, e.Headers} {
		for name, value := range given {
			// This catches credentials that Entry.Secrets lacks, as it may in an entry built
			// in Go. If a value contains a known secret, only that part of it is replaced.
			if text.SecretName(name) && looksLikeCredential(value) && text.Redactor(e.Secrets)(value) == value {
				secrets = append(secrets, value)
			}
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" || text.Placeholder(secret) })
	return swap{secrets, text.Redactor(secrets)}
}

// looksLikeCredential is false for short values, which are usually switches such as
// USE_AUTH=false.
func looksLikeCredential(value string) bool { return len(value) > len("disabled") }

func (s swap) text(value string) string {
	placeholder := diagnose.Placeholder("")
	value = s.redact(value)
	for _, secret := range s.secrets {
		// The redactor skips short secrets, because they may occur inside ordinary words. Here
		// they are replaced wherever they stand alone.
		alone := regexp.MustCompile(`(^-p|\s-p|^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(secret, "")) + `($|[^\pL\pN])`)
		value = alone.ReplaceAllString(value, "${1}"+text.Mask+"${2}")
	}
	return strings.ReplaceAll(value, text.Mask, placeholder)
}

// values replaces the credentials in variables or headers. A value that was entirely a secret
// gets a placeholder that suits its name, such as a URL for DATABASE_URL.
func (s swap) values(given map[string]string) map[string]string {
	swapped := map[string]string{}
	for name, value := range given {
		if swapped[name] = s.text(value); swapped[name] != value && swapped[name] == diagnose.Placeholder("") {
			swapped[name] = diagnose.Placeholder(name)
		}
	}
	return swapped
}
