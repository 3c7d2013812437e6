package corpus

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
)

// keepPrivate records a value that must not be published: one from the environment or the
// command line, or the value of a header.
func (r *resolver) keepPrivate(name, value string) {
	r.secrets = append(r.secrets, secret.Credentials(name, value)...)
	r.private = append(r.private, value)
}

// sortPrivate divides an expanded entry's private values into credentials and
// settings. Masking a setting inside a tool would change what is graded.
func (r *resolver) sortPrivate(e *Entry) {
	r.secrets = slices.Concat(r.secrets,
		secret.CredentialsInCommand(slices.Concat([]string{e.Command}, e.Args)), secret.CredentialsInCommand(e.Wrapper),
		secret.Credentials("", e.URL), secret.Credentials("", e.Bundle))
	for name, value := range e.Env {
		r.secrets = append(r.secrets, secret.Credentials(name, value)...)
	}
	for name, value := range e.Headers {
		// A media type is not private, and errors often quote one.
		if !strings.EqualFold(name, "Accept") && !strings.EqualFold(name, "Content-Type") {
			r.keepPrivate(name, value)
		}
	}
	e.Secrets = slices.Compact(slices.Sorted(slices.Values(r.secrets)))
	for _, value := range slices.Compact(slices.Sorted(slices.Values(r.private))) {
		if value != "" && !slices.Contains(e.Secrets, value) {
			e.Settings = append(e.Settings, value)
		}
	}
}

// MaskCredentials hides whatever in s has the form of a credential, such as a well-known kind
// of token or the password in a URL.
func MaskCredentials(s string) string { return secret.Text(s, secret.Mask) }
