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

// Mask stands where a secret was.
const Mask = "[redacted]"

// Shorter values occur in ordinary text too often to be masked.
const shortestSecret = 8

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
	r := redactor{shortest: math.MaxInt}
	for _, secret := range secrets {
		for _, part := range partsOf(secret) {
			if utf8.RuneCountInString(part) >= shortestSecret && !Placeholder(part) {
				r.spellings = append(r.spellings, spellingsOf(part)...)
			}
		}
	}
	slices.Sort(r.spellings)
	r.spellings = slices.Compact(r.spellings)
	for _, spelling := range r.spellings {
		r.shortest = min(r.shortest, len(spelling))
	}
	return r.redact
}

// partsOf adds what a server may keep of a value: the inside of its spaces and
// quotes, and each line of the likes of a PEM key, which a logger may prefix.
func partsOf(secret string) []string {
	parts := []string{secret, strings.TrimSpace(secret), strings.Trim(strings.TrimSpace(secret), `"'`)}
	for line := range strings.Lines(secret) {
		parts = append(parts, strings.TrimSpace(line))
	}
	return parts
}

// spellingsOf gives the forms of a secret that decoding a text does not undo.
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

// A redactor decodes the text and not the secrets, because encoders differ in
// which characters they escape, and a list of spellings would always miss one.
type redactor struct {
	spellings []string
	shortest  int
}

type span struct{ start, end int }

func (r redactor) redact(s string) string {
	const mostEncodings = 3
	found := r.find(s, mostEncodings)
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

// find returns the places in s that hold a secret under at most the given
// number of encodings, in order and apart.
func (r redactor) find(s string, encodings int) (found []span) {
	if len(s) < r.shortest {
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
	// The whole run goes, since its digits share bits with the secret at both ends.
	for run := range base64Runs(s, base64.RawStdEncoding.EncodedLen(r.shortest)) {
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

// Placeholder reports whether value is one of the obvious stand-ins that
// corpora and the scanner give to servers that insist on a credential.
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
