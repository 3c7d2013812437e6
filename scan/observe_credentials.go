package scan

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A swap puts a placeholder wherever an entry has a credential. All get the same
// one, so that a header still matches the variable that the server checks it against.
type swap struct {
	secrets []string
	redact  func(string) string
}

func credentialSwap(j *job) swap {
	secrets := slices.Clone(j.Secrets)
	for _, given := range []map[string]string{j.Env, j.Headers} {
		for name, value := range given {
			// A value that holds a known secret needs only that part swapped.
			if text.SecretName(name) && looksLikeCredential(value) && text.Redactor(j.Secrets)(value) == value {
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
	// A short secret is not masked, and is safe to replace only where one would stand.
	for _, secret := range s.secrets {
		value = strings.ReplaceAll(value, ":"+secret+"@", ":"+placeholder+"@")
		if before, ends := strings.CutSuffix(value, secret); ends && (before == "" || strings.HasSuffix(before, "=") || strings.HasSuffix(before, " ")) {
			value = before + placeholder
		}
	}
	return strings.ReplaceAll(s.redact(value), text.Mask, placeholder)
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
