package rows

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Quote sets a server's words apart in plain text.
func Quote(s string) string { return "“" + text.Line(s) + "”" }

// markdownLink matches [words](address "title"), and the same as an image.
var markdownLink = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`!?\[([^\[\]]*)\]\(((?:[^\s()]|\([^\s()]*\))+)(?: "[^"]*")?\)`)
})

// Excerpt is the start of a server's text, on one line, to be read by a person.
// A Markdown link becomes its words and then its address. The cut comes between
// words, since half an address would lead somewhere else.
func Excerpt(s string, limit int) string {
	s = text.Line(text.Clip(s, LongestText))
	if strings.Contains(s, "](") {
		s = markdownLink().ReplaceAllString(s, "$1 ($2)")
	}
	clipped := text.Clip(s, limit)
	if space := strings.LastIndexByte(clipped, ' '); clipped != s && space > len(clipped)/2 {
		return clipped[:space] + " …"
	}
	return clipped
}
