package corpus

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// placeholderWord matches the word that import writes, alone or inside a value
// such as "https://placeholder.invalid" or "--token=placeholder".
var placeholderWord = text.LazyRegexp(`(?:^|[^\w-]|mcpsurvey-)placeholder(?:$|[^\w-])`)

// IsPlaceholder reports whether value, one of the entry's arguments or the value
// of one of its variables, was made up because a server requires something there.
// The scanner may replace such a value, and no other, when the server rejects it.
func (e Entry) IsPlaceholder(value string) bool {
	if e.NoPlaceholders {
		return false
	}
	// Where a registry's listing requires a path, import writes "." as the placeholder.
	isImportedPath := value == "." && slices.Contains(e.Tags, "registry")
	return isImportedPath || placeholderWord().MatchString(value)
}
