// Package md puts untrusted text into GitHub-flavoured Markdown so that it stays
// text. Hidden characters are spelt out everywhere. Keep a space or other text
// between two results, since neighbouring code spans would run together.
package md

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Text returns s as one line of prose, which is safe wherever Markdown allows inline text.
//
// GitHub finds addresses, mentions, references, emoji and mathematics after it
// has undone escapes, so a word that could be one of those becomes a code span.
func Text(s string) string {
	var out strings.Builder
	out.Grow(len(s) + 8)
	for word := range strings.FieldsSeq(text.Visible(s)) {
		if out.Len() > 0 {
			out.WriteByte(' ')
		}
		if !becomesMarkup(word) {
			escape(&out, word)
			continue
		}
		opened := strings.TrimLeft(word, `("'“`)
		// In a Markdown link, only the address is set as code.
		if words, address, linked := strings.Cut(opened, "]("); linked && !becomesMarkup(words) {
			opened = address
		}
		core := strings.TrimRight(opened, `)"'”.,;`)
		escape(&out, word[:len(word)-len(opened)])
		out.WriteString(span(core))
		escape(&out, opened[len(core):])
	}
	return out.String()
}

// becomesMarkup reports whether a renderer might turn part of word into a link, an
// emoji or a formula.
func becomesMarkup(word string) bool {
	for i := range len(word) {
		before, after := word[:i], word[i+1:]
		switch word[i] {
		case '@', '$':
			return true
		case '#':
			if after != "" {
				return true
			}
		case ':':
			if strings.HasPrefix(after, "//") || strings.Contains(after, ":") {
				return true
			}
		case '.':
			if hasSuffixFold(before, "www") {
				return true
			}
		case '-':
			if hasSuffixFold(before, "gh") && after != "" && digit(after[0]) {
				return true
			}
		}
	}
	return false
}

func escape(out *strings.Builder, word string) {
	// A character such as - or . can open a block only in the first word, after any digits.
	opener := -1
	if out.Len() == 0 {
		opener = len(word) - len(strings.TrimLeft(word, "0123456789"))
	}
	for i := range len(word) {
		c, last := word[i], i == len(word)-1
		var special bool
		switch c {
		case '|':
			// A pipe is written as an entity, which means the same inside and outside a table.
			out.WriteString("&#124;")
			continue
		case '\\', '`', '*', '[', ']', '<', '>', '&', '~', '#', '{', '}':
			special = true
		case '_':
			special = i == 0 || last || !alphanumeric(word[i-1]) || !alphanumeric(word[i+1])
		case '!':
			special = last // Otherwise a link that follows would become an image.
		case '-', '+', '=', ':', '(':
			special = i == 0 && opener == 0
		case '.', ')':
			special = i == opener && last
		}
		if special {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
}

// Code returns s as a code span on one line, or nothing if s is blank.
func Code(s string) string { return span(text.Line(s)) }

func span(s string) string {
	if s == "" {
		return ""
	}
	if !strings.Contains(s, "`") {
		return "`" + s + "`"
	}
	ticks := strings.Repeat("`", longestBacktickRun(s)+1)
	return ticks + " " + s + " " + ticks
}

// Block returns s as a fenced block that ends in a line break. It must start a line
// outside any list or quotation. The language is trusted, and may be empty.
func Block(language, s string) string {
	s = strings.TrimRight(text.Visible(s), "\n")
	fence := strings.Repeat("`", max(3, longestBacktickRun(s)+1))
	return fence + language + "\n" + s + "\n" + fence + "\n"
}

// Row returns one line of a table. Its cells are Markdown already, such as the
// results of Text and Code.
func Row(cells ...string) string {
	var out strings.Builder
	for _, cell := range cells {
		out.WriteString("| ")
		for {
			before, after, found := strings.Cut(cell, "|")
			out.WriteString(before)
			if !found {
				break
			}
			// Some parsers read backslashes in pairs before they look for an escaped pipe, so an odd
			// number is made even. That shows an extra backslash in a code span, but keeps the span whole.
			if (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 {
				out.WriteByte('\\')
			}
			out.WriteString(`\|`)
			cell = after
		}
		out.WriteByte(' ')
	}
	out.WriteString("|\n")
	return out.String()
}

// Header returns the first two lines of a table. If a title ends in a colon, the colon is
// removed and the column is aligned right.
func Header(titles ...string) string {
	names, rules := make([]string, len(titles)), make([]string, len(titles))
	for i, title := range titles {
		var right bool
		names[i], right = strings.CutSuffix(title, ":")
		rules[i] = "---"
		if right {
			rules[i] = "--:"
		}
	}
	return Row(names...) + Row(rules...)
}

func longestBacktickRun(s string) (longest int) {
	run := 0
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func alphanumeric(c byte) bool { return digit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
