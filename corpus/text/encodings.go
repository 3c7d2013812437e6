package text

import (
	"encoding/base64"
	"html"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escaping is a scheme, such as percent-encoding, whose escape sequences all begin with the
// same byte.
type escaping struct {
	lead byte
	// read decodes the escape sequence at the start of s, and returns its length as size. If s
	// does not start with a valid sequence, size is 0.
	read func(s string) (plain string, size int)
}

var escapings = [...]escaping{{'%', readPercent}, {'\\', readBackslash}, {'&', readEntity}, {'\'', readQuotedQuote}}

// sequences yields each escape sequence of s with what it stands for.
func (e escaping) sequences(s string) iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		for at := 0; ; {
			skip := strings.IndexByte(s[at:], e.lead)
			if skip < 0 {
				return
			}
			at += skip
			plain, size := e.read(s[at:])
			if size > 0 && !yield(span{at, at + size}, plain) {
				return
			}
			at += max(size, 1)
		}
	}
}

// decode undoes the escaping. changed is false if s has no such sequence.
func (e escaping) decode(s string) (decoded string, changed bool) {
	var out strings.Builder
	copied := 0
	for sequence, plain := range e.sequences(s) {
		out.WriteString(s[copied:sequence.start])
		out.WriteString(plain)
		copied = sequence.end
	}
	if copied == 0 {
		return s, false
	}
	out.WriteString(s[copied:])
	return out.String(), true
}

// locate converts spans of the decoded text into the corresponding spans of s. The spans must
// be sorted and must not overlap.
func (e escaping) locate(s string, spans []span) {
	edges := make([]*int, 0, 2*len(spans))
	for i := range spans {
		edges = append(edges, &spans[i].start, &spans[i].end)
	}
	shift := 0
	for sequence, plain := range e.sequences(s) {
		for ; len(edges) > 0 && *edges[0]+shift <= sequence.start; edges = edges[1:] {
			*edges[0] += shift
		}
		// An edge that falls inside the decoded text of one sequence is moved to the end of
		// that sequence.
		for ; len(edges) > 0 && *edges[0]+shift < sequence.start+len(plain); edges = edges[1:] {
			*edges[0] = sequence.end
		}
		shift += sequence.end - sequence.start - len(plain)
	}
	for _, edge := range edges {
		*edge += shift
	}
}

// hexAt parses the given number of hexadecimal digits at s[at:].
func hexAt(s string, at, digits int) (value rune, ok bool) {
	if len(s) < at+digits || strings.Trim(s[at:at+digits], "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	n, err := strconv.ParseInt(s[at:at+digits], 16, 32)
	return rune(n), err == nil
}

func readPercent(s string) (string, int) {
	if b, ok := hexAt(s, 1, 2); ok {
		return string([]byte{byte(b)}), 3
	}
	return "", 0
}

// readBackslash decodes a backslash escape of JSON, Go, Python, JavaScript or a shell.
func readBackslash(s string) (string, int) {
	if len(s) < 2 {
		return "", 0
	}
	if b, ok := hexAt(s, 2, 2); ok && s[1] == 'x' {
		return string([]byte{byte(b)}), 4
	}
	if r, ok := hexAt(s, 2, 8); ok && s[1] == 'U' {
		return string(r), 10
	}
	if r, ok := hexAt(s, 2, 4); ok && s[1] == 'u' {
		if low, ok := hexAt(s, 8, 4); ok && utf16.IsSurrogate(r) && s[6:8] == `\u` {
			return string(utf16.DecodeRune(r, low)), 12
		}
		return string(r), 6
	}
	if i := strings.IndexByte("abfnrtv", s[1]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1], 2
	}
	return s[1:2], 2
}

func readEntity(s string) (string, int) {
	const limit = len("&#x10FFFF;")
	entity := s[:strings.IndexByte(s[:min(len(s), limit)], ';')+1]
	if plain := html.UnescapeString(entity); utf8.RuneCountInString(plain) == 1 {
		return plain, len(entity)
	}
	return "", 0
}

// readQuotedQuote decodes the ways in which shells and SQL write a single quote inside a
// single-quoted string.
func readQuotedQuote(s string) (string, int) {
	for _, spelling := range [...]string{`'\''`, `'"'"'`, `''`} {
		if strings.HasPrefix(s, spelling) {
			return "'", len(spelling)
		}
	}
	return "", 0
}

func isBase64(c byte) bool {
	isLetter, isDigit := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z', c >= '0' && c <= '9'
	isSymbol := c == '+' || c == '/' || c == '-' || c == '_'
	return isLetter || isDigit || isSymbol
}

// base64Runs yields each stretch of s that could be Base64 and is at least minBytes long. It
// accepts the standard and the URL alphabet, includes padding, and continues across wrapped
// lines.
func base64Runs(s string, minBytes int) iter.Seq[span] {
	const minWrapWidth = 60
	return func(yield func(span) bool) {
		for at := 0; at < len(s); at++ {
			start := at
			for line := at; at < len(s) && isBase64(s[at]); {
				if at++; at-line < minWrapWidth {
					continue
				}
				rest := strings.TrimPrefix(strings.TrimPrefix(s[at:], "\r"), "\n")
				if len(rest) < len(s)-at && rest != "" && isBase64(rest[0]) {
					at = len(s) - len(rest)
					line = at
				}
			}
			if at-start < minBytes {
				continue
			}
			padding := s[at:min(len(s), at+2)]
			if !yield(span{start, at + len(padding) - len(strings.TrimLeft(padding, "="))}) {
				return
			}
		}
	}
}

// base64Readings decodes a run from each of its first four offsets. The run may begin with
// ordinary letters, so the real Base64 can start at any alignment.
func base64Readings(run string) iter.Seq[string] {
	return func(yield func(string) bool) {
		digits := strings.Map(func(r rune) rune {
			switch r {
			case '-':
				return '+'
			case '_':
				return '/'
			case '=', '\r', '\n':
				return -1
			}
			return r
		}, run)
		for skip := range min(4, len(digits)) {
			aligned := digits[skip:]
			if len(aligned)%4 == 1 {
				aligned = aligned[:len(aligned)-1]
			}
			decoded, _ := base64.RawStdEncoding.DecodeString(aligned) // every digit is valid
			if !yield(string(decoded)) {
				return
			}
		}
	}
}
