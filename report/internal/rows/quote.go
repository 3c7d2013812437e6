package rows

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// maxQuotation is the number of characters above which a quoted sentence is shortened.
const maxQuotation = 300

// Quote puts a server's words between quotation marks, on one line.
func Quote(s string) string { return "“" + text.Line(s) + "”" }

// Excerpt returns the start of a server's text on one line, without its Markdown. It keeps as
// many whole sentences as fit within limit characters, and an ellipsis marks any cut.
func Excerpt(s string, limit int) string {
	excerpt := ""
	for sentence := range sentences(s) {
		longer := strings.TrimSpace(excerpt + " " + withoutMarkdown(sentence))
		switch {
		case utf8.RuneCountInString(longer) <= limit:
			excerpt = longer
		case excerpt == "":
			return shorten(longer, limit)
		default:
			return excerpt + " …"
		}
	}
	return excerpt
}

// Quotation returns the words that e quotes from a tool. The rules quote only the few words that
// they matched, which may stop in mid-phrase, so the whole sentence is returned where it can be found.
func Quotation(t *grading.Tool, e grading.Evidence) string {
	sentence := SentenceOf(t, e)
	if sentence == "" {
		return Excerpt(e.Text, maxQuotation)
	}
	// If the words come late in a long sentence, the quotation starts at their own clause.
	before, _, _ := strings.Cut(sentence, text.Line(e.Text))
	if start := lastClauseEnd(before); start > 0 && len(before) > maxQuotation/2 && len(sentence) > maxQuotation {
		return "… " + shorten(withoutMarkdown(sentence[start+2:]), maxQuotation)
	}
	return shorten(strings.TrimPrefix(withoutMarkdown(sentence), "• "), maxQuotation)
}

// SentenceOf returns the sentence of a tool's descriptions that holds the words of e, as the
// server wrote it. It is empty if e quotes something else, such as a name.
func SentenceOf(t *grading.Tool, e grading.Evidence) string {
	words := text.Line(e.Text)
	quotesParameterText := e.Where == "inputSchema" && strings.Contains(words, " ")
	if t == nil || words == "" || e.Where != "description" && !quotesParameterText {
		return ""
	}
	source := t.Source.Description
	if quotesParameterText {
		for _, parameter := range t.Parameters() {
			if parameter.Path == e.Path {
				source = parameter.Description
			}
		}
	}
	for sentence := range sentences(source) {
		if strings.Contains(sentence, words) {
			return sentence
		}
	}
	return ""
}

// sentences yields the sentences of a text, each on one line. A blank line, a heading and an item
// of a list also begin a new sentence. Callers seldom need more than the first, so the rest of
// the text is split only when it is asked for.
func sentences(s string) iter.Seq[string] {
	const maxSplit = 4 * MaxTextLength
	return func(yield func(string) bool) {
		sentence := make([]byte, 0, 256)
		// finish yields the words so far, and reports whether more sentences are wanted.
		finish := func() bool {
			words := string(sentence)
			sentence = sentence[:0]
			return words == "" || yield(text.Line(words))
		}
		for line := range strings.Lines(text.Clip(s, maxSplit)) {
			if holdsNoWords(line) {
				if !finish() {
					return
				}
				continue
			}
			first := ""
			for word := range strings.FieldsSeq(line) {
				opens := first == "" && opensBlock(word)
				if first = cmp.Or(first, word); opens && !finish() {
					return
				}
				sentence = append(append(sentence, ' '), word...)
				if !opens && endsSentence(word) && !finish() {
					return
				}
			}
			if isHeadingMark(first) && !finish() {
				return
			}
		}
		finish()
	}
}

// holdsNoWords reports whether a line is blank, or is one of Markdown's horizontal rules, code
// fences or table separators.
func holdsNoWords(line string) bool {
	trimmed := strings.TrimSpace(line)
	isFence := strings.HasPrefix(trimmed, "```") && !strings.ContainsFunc(trimmed, unicode.IsSpace)
	return trimmed == "" || isFence || strings.Trim(line, "-=|:` \t\r\n") == ""
}

func isHeadingMark(word string) bool { return strings.Trim(word, "#") == "" }

// opensBlock reports whether a line's first word marks a heading or an item of a list.
func opensBlock(word string) bool {
	return isHeadingMark(word) || word == "-" || word == "*" || word == "•" || strings.Trim(word, "0123456789") == "."
}

func endsSentence(word string) bool {
	if last := word[len(word)-1]; 'a' <= last && last <= 'z' {
		return false // This is true of most words, and much quicker to test.
	}
	word = strings.Trim(word, `()"'*`)
	last, _ := utf8.DecodeLastRuneInString(word)
	return strings.ContainsRune(".!?。", last) && !slices.Contains([]string{"e.g.", "i.e.", "vs.", "cf.", "incl.", "..."}, strings.ToLower(word))
}

// markdownMarks pairs each kind of Markdown that a description commonly has with what replaces it.
// Underscores and HTML are left alone, since they are more often part of what the server says.
var markdownMarks = sync.OnceValue(func() []markdownMark {
	return []markdownMark{
		{"](", regexp.MustCompile(`!?\[([^\[\]]*)\]\(((?:[^\s()]|\([^\s()]*\))+)(?: "[^"]*")?\)`), "$1 ($2)"},
		{"`", regexp.MustCompile("\\\\?`+([^`]+?)\\\\?`+"), "$1"},
		{"# ", regexp.MustCompile(`^#{1,6} (.*?):?$`), "$1:"},
		{"- ", regexp.MustCompile(`^- `), "• "},
		{"* ", regexp.MustCompile(`^\* `), "• "},
		// Bold text may run over several sentences, so each of its two marks is removed by itself.
		{"**", regexp.MustCompile(`(^|[\s(])\*\*([^\s/.*])`), "$1$2"},
		{"**", regexp.MustCompile(`([^\s/*])\*\*($|[\s.,:;)])`), "$1$2"},
		{"*", regexp.MustCompile(`(^|\s)\*(\pL[\pL ]*)\*($|[\s.,:;])`), "$1$2$3"},
	}
})

type markdownMark struct {
	// sign is in every text that pattern matches, and is much quicker to look for.
	sign        string
	pattern     *regexp.Regexp
	replacement string
}

func withoutMarkdown(sentence string) string {
	for _, mark := range markdownMarks() {
		if strings.Contains(sentence, mark.sign) {
			sentence = mark.pattern.ReplaceAllString(sentence, mark.replacement)
		}
	}
	return sentence
}

// shorten cuts a sentence that is too long. It cuts at the end of a clause, or else between
// words, so that it does not leave part of a URL that would lead somewhere else.
func shorten(sentence string, limit int) string {
	clipped := text.Clip(sentence, limit)
	if clipped == sentence {
		return sentence
	}
	for _, cut := range []int{lastClauseEnd(clipped), strings.LastIndexFunc(clipped, unicode.IsSpace)} {
		if cut > len(clipped)/3 {
			return clipped[:cut] + " …"
		}
	}
	return clipped
}

// lastClauseEnd returns the index of the last comma, semicolon or colon that a space follows, or -1.
func lastClauseEnd(s string) int {
	return max(strings.LastIndex(s, ", "), strings.LastIndex(s, "; "), strings.LastIndex(s, ": "))
}
