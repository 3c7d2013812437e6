package scan

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A list this short may be a stub, whose tools only say how to set the server up.
const mostStubTools = 3

// partialReasons are the signs of a short list that only a live capture shows.
func (o *outcome) partialReasons() []string {
	reasons := []string{o.Unsettled}
	if o.grewFrom != nil {
		reasons = append(reasons, fmt.Sprintf("The list grew from %s to %d with placeholders, so real credentials may bring more.",
			text.Plural(*o.grewFrom, "tool"), len(o.Tools)))
	}
	if len(o.Tools) == 0 && gjson.Get(string(o.Info.Capabilities), "tools").Exists() {
		reasons = append(reasons, "The server declares tools and lists none.")
	}
	if !o.signIsFalse {
		reasons = append(reasons, o.shortListSign())
	}
	return reasons
}

// shortListSign quotes the server where it says that it holds tools back, or is empty.
func (o *outcome) shortListSign() string {
	type source struct{ what, said string }
	sources := []source{{"Its log says", o.said()}, {"Its instructions say", o.scrub.Text(o.Info.Instructions)}}
	if len(o.Tools) <= mostStubTools {
		for _, tool := range o.Tools {
			sources = append(sources, source{"One of its few tools says", o.scrub.Text(tool.Description)})
		}
	}
	for _, s := range sources {
		if sign := diagnose.ShortListSign(s.said); sign != "" {
			return s.what + `: "` + strings.TrimRight(sign, ".") + `".`
		}
	}
	return ""
}
