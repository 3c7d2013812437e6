package observe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A swap puts a placeholder wherever an entry has a credential. All get the same
// one, so that a header still matches the variable that the server checks it against.
type swap struct {
	secrets []string
	redact  func(string) string
}

func credentialSwap(e *corpus.Entry) swap {
	secrets := slices.Clone(e.Secrets)
	for _, given := range []map[string]string{e.Env, e.Headers} {
		for name, value := range given {
			// A value that holds a known secret needs only that part swapped.
			if text.SecretName(name) && looksLikeCredential(value) && text.Redactor(e.Secrets)(value) == value {
				secrets = append(secrets, value)
			}
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" || text.Placeholder(secret) })
	return swap{secrets, text.Redactor(secrets)}
}

// looksLikeCredential passes over switches such as USE_AUTH=false.
func looksLikeCredential(value string) bool { return len(value) > len("disabled") }

func (s swap) text(value string) string {
	placeholder := diagnose.Placeholder("")
	value = s.redact(value)
	for _, secret := range s.secrets {
		// A short secret is not masked, since it may be part of any word.
		alone := regexp.MustCompile(`(^-p|\s-p|^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(secret, "")) + `($|[^\pL\pN])`)
		value = alone.ReplaceAllString(value, "${1}"+text.Mask+"${2}")
	}
	return strings.ReplaceAll(value, text.Mask, placeholder)
}

// values gives a variable that was all secret a placeholder of the shape that its name asks for.
func (s swap) values(given map[string]string) map[string]string {
	swapped := map[string]string{}
	for name, value := range given {
		if swapped[name] = s.text(value); swapped[name] != value && swapped[name] == diagnose.Placeholder("") {
			swapped[name] = diagnose.Placeholder(name)
		}
	}
	return swapped
}
