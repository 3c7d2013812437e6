package text

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mask is the text that replaces a secret.
const Mask = "[redacted]"

// minSecretChars is the length of the shortest secret that is masked. Shorter values occur too
// often in ordinary text.
const minSecretChars = 8

// SecretName reports whether a variable, header, flag or query key is named
// like something that holds a credential.
func SecretName(name string) bool {
	lower := strings.ToLower(name)
	for _, part := range []string{"secret", "password", "passwd", "passphrase", "credential", "apikey", "accesskey", "privatekey", "authorization", "cookie"} {
		if strings.Contains(lower, part) {
			return true
		}
	}
	return slices.ContainsFunc(Words(name), func(word string) bool {
		word = strings.TrimRight(word, "0123456789")
		switch word {
		case "key", "keys", "pat", "pass", "pwd", "auth", "bearer", "jwt", "dsn", "sig", "signature", "mnemonic":
			return true
		}
		return strings.HasSuffix(word, "token")
	})
}

// Redactor returns a function that masks each secret of eight or more
// characters. It also finds one that was trimmed, split into its lines, written
// in hexadecimal, or put through up to three encodings: URL, backslash, HTML and
// quote escapes, whole or in part, and Base64 at any offset. Placeholders are
// left alone.
func Redactor(secrets []string) func(string) string {
	r := redactor{minBytes: math.MaxInt}
	for _, secret := range secrets {
		for _, part := range partsOf(secret) {
			if utf8.RuneCountInString(part) >= minSecretChars && !Placeholder(part) {
				r.spellings = append(r.spellings, spellingsOf(part)...)
			}
		}
	}
	slices.Sort(r.spellings)
	r.spellings = slices.Compact(r.spellings)
	for _, spelling := range r.spellings {
		r.minBytes = min(r.minBytes, len(spelling))
	}
	return r.redact
}

// partsOf returns a secret and the parts of it that a server may print: the value without
// surrounding spaces or quotes, and each of its lines. Lines matter for a value such as a PEM
// key, because a logger may put a prefix before each.
func partsOf(secret string) []string {
	parts := []string{secret, strings.TrimSpace(secret), strings.Trim(strings.TrimSpace(secret), `"'`)}
	for line := range strings.Lines(secret) {
		parts = append(parts, strings.TrimSpace(line))
	}
	return parts
}

// spellingsOf returns a secret and those encoded forms of it that the redactor cannot find by
// decoding the text, such as hexadecimal.
func spellingsOf(secret string) []string {
	digits := hex.EncodeToString([]byte(secret))
	spellings := []string{secret, strings.ReplaceAll(secret, " ", "+"), digits, strings.ToUpper(digits)}
	// Browsers and Python's HTTP clients turn text into Latin-1 before Base64.
	var latin1 []byte
	for _, r := range secret {
		if r > unicode.MaxLatin1 {
			return spellings
		}
		latin1 = append(latin1, byte(r))
	}
	return append(spellings, string(latin1))
}

// A redactor looks for secrets by decoding the text, and not by encoding the secrets. Encoders
// differ in which characters they escape, so a list of encoded forms would never be complete.
type redactor struct {
	spellings []string
	minBytes  int
}

type span struct{ start, end int }

func (r redactor) redact(s string) string {
	const maxEncodings = 3
	found := r.find(s, maxEncodings)
	if len(found) == 0 {
		return s
	}
	var out strings.Builder
	copied := 0
	for _, secret := range found {
		out.WriteString(s[copied:secret.start])
		out.WriteString(Mask)
		copied = secret.end
	}
	return out.String() + s[copied:]
}

// find returns the spans of s that hold a secret, which may have been encoded up to the given
// number of times. The spans are sorted and do not overlap.
func (r redactor) find(s string, encodings int) (found []span) {
	if len(s) < r.minBytes {
		return nil
	}
	for _, spelling := range r.spellings {
		for at := 0; ; {
			skip := strings.Index(s[at:], spelling)
			if skip < 0 {
				break
			}
			at += skip + len(spelling)
			found = append(found, span{at - len(spelling), at})
		}
	}
	if encodings == 0 {
		return merged(found)
	}
	for _, e := range escapings {
		if decoded, changed := e.decode(s); changed {
			if within := r.find(decoded, encodings-1); len(within) > 0 {
				e.locate(s, within)
				found = append(found, within...)
			}
		}
	}
	// The whole run of Base64 is masked, because the digits at each end of the secret also
	// hold bits of the neighbouring text.
	for run := range base64Runs(s, base64.RawStdEncoding.EncodedLen(r.minBytes)) {
		for reading := range base64Readings(s[run.start:run.end]) {
			if len(r.find(reading, encodings-1)) > 0 {
				found = append(found, run)
				break
			}
		}
	}
	return merged(found)
}

// merged sorts spans and joins those that overlap.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	joined := spans[:0]
	for _, next := range spans {
		if last := len(joined) - 1; last >= 0 && next.start < joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// Placeholder reports whether value is one of the made-up values that corpora and the scanner
// give to servers that will not start without a credential.
func Placeholder(value string) bool {
	lower := strings.ToLower(value)
	if scheme, rest, ok := strings.Cut(lower, "://"); ok && !strings.Contains(scheme, " ") {
		lower = strings.TrimPrefix(rest, "localhost/")
	}
	switch strings.TrimSuffix(lower, "/") {
	case "placeholder", "placeholder.invalid", "placeholder@placeholder.invalid", "mcpsurvey-placeholder":
		return true
	}
	return false
}
