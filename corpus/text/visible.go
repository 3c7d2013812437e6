package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hidden reports whether r is a control, an invisible or a direction-changing
// character. Tabs and line breaks are not hidden.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r == 0x7f || r < ' ' && r != '\t' && r != '\n' && r != '\r'
	}
	const brailleBlank = 0x2800
	return r == brailleBlank || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

// Visible spells out hidden characters as \u{202E}, replaces invalid UTF-8 and
// turns carriage returns into plain line breaks.
func Visible(s string) string {
	if allVisible(s) {
		return s
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\r':
			out.WriteByte('\n')
		case Hidden(r):
			fmt.Fprintf(&out, `\u{%04X}`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is like Visible, but also turns each run of white space into one space, so that the
// result is a single line.
func Line(s string) string {
	if isLine(s) {
		return strings.TrimSpace(s)
	}
	var out strings.Builder
	out.Grow(len(s))
	for word := range strings.FieldsSeq(Visible(s)) {
		if out.Len() > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(word)
	}
	return out.String()
}

// allVisible reports whether Visible would leave s as it is. Reports escape every cell, and
// nearly all of them need no change, so this check and isLine must be quick.
func allVisible(s string) bool {
	for _, r := range s {
		if (r < ' ' || r > '~') && (r == '\r' || r == utf8.RuneError || Hidden(r)) {
			return false
		}
	}
	return true
}

// isLine reports whether s is printable ASCII with no two spaces in a row.
func isLine(s string) bool {
	previous := byte(0)
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return true
}

// Clip shortens s to at most limit characters. If it cuts anything, the last character is an
// ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	count, last := 0, 0
	for offset := range s {
		if count >= limit {
			return s[:last] + "…"
		}
		count, last = count+1, offset
	}
	return s
}

// Inert escapes the markers, such as "::" and "##[", that would make a CI runner treat a line
// of its log as a command.
func Inert(s string) string {
	if !strings.Contains(s, "::") && !strings.Contains(s, "##") {
		return s
	}
	var out strings.Builder
	for line := range strings.Lines(strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`).Replace(s)) {
		if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
			line = line[:len(line)-len(rest)] + `\` + rest
		}
		out.WriteString(line)
	}
	return out.String()
}
