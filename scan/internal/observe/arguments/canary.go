package arguments

import (
	"regexp"
	"slices"
	"strings"
)

// tokenMarker marks the places in a Template where the token goes. It has nine digits like a real
// token, so a value can be checked against its schema before the token is known.
const tokenMarker = "731942068"

// A Role is the prefix of a generated name, and says what the name refers to, such as an
// existing file. The prefix is followed by the token, and then by a letter that tells the
// names in one call apart.
type Role string

// The roles.
const (
	OldFile Role = "old"
	// NewPath is a file or folder that does not exist.
	NewPath Role = "new"
	Folder  Role = "dir"
	Program Role = "run"
	Site    Role = "site"
	Word    Role = "word"
)

// SiteDomain is the suffix of every generated host name. The domain is reserved for examples.
const SiteDomain = ".example.com"

// A Template holds the arguments of a call as a JSON object, with tokenMarker in place of the token.
type Template string

// With returns the arguments for a token of nine digits.
func (t Template) With(token string) string { return strings.ReplaceAll(string(t), tokenMarker, token) }

// Names lists the generated names with the given role in the arguments, including any file
// extension.
func (t Template) Names(role Role, token string) []string {
	names := regexp.MustCompile(string(role)+token+`[a-z]?(\.[a-z0-9]+)?`).FindAllString(t.With(token), -1)
	slices.Sort(names)
	return slices.Compact(names)
}

// fillMarkers replaces markers such as {file} in a user's example with generated names that
// can be traced to the call.
func fillMarkers(example string) string {
	return strings.NewReplacer(
		"{token}", tokenMarker,
		"{file}", absoluteFile.spell(tokenMarker, ".txt"),
		"{new_file}", absoluteNew.spell(tokenMarker, ".txt"),
		"{folder}", absoluteFolder.spell(tokenMarker, ""),
		"{url}", webAddress.spell(tokenMarker, ""),
	).Replace(example)
}
