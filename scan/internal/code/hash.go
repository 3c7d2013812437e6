package code

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
)

var (
	// Between words, a formatter or a bundler may change comments, spaces, quotes, optional
	// punctuation and the keywords that declare.
	formatting = text.LazyRegexp(`(?s)(?://|#)[^\n]*|/\*.*?\*/|\b(?:const|let|var|export)\b|[\s"'` + "`" + `,;()\\]`)
	// Each release changes its own version number, and may rename its chunks.
	releaseMark = text.LazyRegexp(`\bv?\d+\.\d+\.\d+(?:-[\w.]+)?$|^\.\.?/.*\.[cm]?js$`)
	// A formatter that changes a string's quotes also changes which quotes inside it are escaped.
	escapedQuotes = strings.NewReplacer(`\"`, `"`, `\'`, `'`)
)

// hash identifies what an excerpt does. It ignores formatting and comments, and numbers the
// package's variables in order of appearance, so that renaming one changes nothing.
func (p *project) hash(e excerpt) string {
	sum := sha256.New()
	numbers := map[*syntax.Def]int{}
	for _, part := range e.parts {
		first, end := part.WordsIn(part.Span)
		copied := part.Start
		for i := first; i < end; i++ {
			word := part.Words[i]
			fmt.Fprint(sum, withoutFormatting(part.Text[copied:word.Start]), p.canonicalWord(part, i, numbers))
			copied = min(word.End, part.End)
		}
		fmt.Fprintln(sum, withoutFormatting(part.Text[copied:part.End]))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

func withoutFormatting(gap string) string {
	if gap == "." {
		return gap
	}
	return formatting().ReplaceAllString(gap, "")
}

func (p *project) canonicalWord(in part, i int, numbers map[*syntax.Def]int) string {
	word, at := in.Word(i), in.wordPlace(i)
	first, end := in.WordsIn(at.span())
	isAlone := end == first+1
	switch kind := in.Words[i].Kind; {
	case kind == syntax.String && in.Python && isAlone && at.parent().kind() == syntax.Function:
		return "" // A docstring is a comment.
	case kind == syntax.String || kind == syntax.Fragment:
		word = escapedQuotes.Replace(word)
		if strings.Count(word, ".") != len("...") { // An IP address is not a version.
			word = releaseMark().ReplaceAllString(word, "")
		}
		return "<" + word + ">"
	case kind != syntax.Name:
		return "<" + word + ">"
	}

	prefix := ""
	if in.Python {
		// Indentation has meaning, so the depth of each name counts.
		for up := at; up != in.place && up.node != syntax.Root; up = up.parent() {
			prefix += " "
		}
	} else if at.parent().kind() == syntax.Row && at.span() == in.Words[i].Span {
		prefix = "<" + word + ">:" // Renaming the variable turns {a} into {a: b}.
	}
	def := in.definition(i)
	if def == nil {
		return prefix + "<" + word + ">"
	}
	if dependency := p.resolve(in.file, def).dependency; dependency != "" {
		return prefix + "<" + dependency + ">"
	}
	if numbers[def] == 0 {
		numbers[def] = len(numbers) + 1
	}
	return fmt.Sprintf("%s<%d>", prefix, numbers[def])
}
