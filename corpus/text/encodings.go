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

// An escaping is a way to write characters as sequences that begin with one byte.
type escaping struct {
	lead byte
	// read decodes the sequence that s begins with. size is 0 if it is none.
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

// locate moves spans of decode(s), which are in order and apart, to their places in s.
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
		// An edge within one sequence's text goes to the end of that sequence.
		for ; len(edges) > 0 && *edges[0]+shift < sequence.start+len(plain); edges = edges[1:] {
			*edges[0] = sequence.end
		}
		shift += sequence.end - sequence.start - len(plain)
	}
	for _, edge := range edges {
		*edge += shift
	}
}

// hexAt reads the number of exactly the given digits at s[at:].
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

// readBackslash knows the escapes of JSON, Go, Python, JavaScript and shells.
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
	const longest = len("&#x10FFFF;")
	entity := s[:strings.IndexByte(s[:min(len(s), longest)], ';')+1]
	if plain := html.UnescapeString(entity); utf8.RuneCountInString(plain) == 1 {
		return plain, len(entity)
	}
	return "", 0
}

// readQuotedQuote knows how shells and SQL write a single quote between single quotes.
func readQuotedQuote(s string) (string, int) {
	for _, spelling := range [...]string{`'\''`, `'"'"'`, `''`} {
		if strings.HasPrefix(s, spelling) {
			return "'", len(spelling)
		}
	}
	return "", 0
}

func isBase64(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '+' || c == '/' || c == '-' || c == '_'
}

// base64Runs yields each stretch of at least shortest bytes that could be
// Base64, in either alphabet, with its padding and across wrapped lines.
func base64Runs(s string, shortest int) iter.Seq[span] {
	const narrowestWrap = 60
	return func(yield func(span) bool) {
		for at := 0; at < len(s); at++ {
			start := at
			for line := at; at < len(s) && isBase64(s[at]); {
				if at++; at-line < narrowestWrap {
					continue
				}
				rest := strings.TrimPrefix(strings.TrimPrefix(s[at:], "\r"), "\n")
				if len(rest) < len(s)-at && rest != "" && isBase64(rest[0]) {
					at = len(s) - len(rest)
					line = at
				}
			}
			if at-start < shortest {
				continue
			}
			padding := s[at:min(len(s), at+2)]
			if !yield(span{start, at + len(padding) - len(strings.TrimLeft(padding, "="))}) {
				return
			}
		}
	}
}

// base64Readings yields the four things that a run can decode to, since any
// other text may stand right before the Base64 in it.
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
