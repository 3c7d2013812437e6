package arguments

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// blank stands in a Template where the token will. It has a token's shape, so
// that a value can be checked against its schema beforehand.
const blank = "731942068"

// A Role is how a made-up name starts, and says what stands behind it. The token
// follows, and then a letter that keeps a call's names apart.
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

// SiteDomain follows a Site's name. It is reserved for examples.
const SiteDomain = ".example.com"

// A Template is the arguments of a call as a JSON object, less the token.
type Template string

// With returns the arguments for a token of nine digits.
func (t Template) With(token string) string { return strings.ReplaceAll(string(t), blank, token) }

// Names lists the made-up names of a role, each with its extension if it has one.
func (t Template) Names(role Role, token string) []string {
	names := regexp.MustCompile(string(role)+token+`[a-z]?(\.[a-z0-9]+)?`).FindAllString(t.With(token), -1)
	slices.Sort(names)
	return slices.Compact(names)
}

func inWorkFolder(name string) string { return sandbox.WorkFolder + "/" + name }

// fillMarkers replaces the markers that an example may hold.
func fillMarkers(example string) string {
	return strings.NewReplacer(
		"{token}", blank,
		"{file}", inWorkFolder(string(OldFile)+blank+".txt"),
		"{new_file}", inWorkFolder(string(NewPath)+blank+".txt"),
		"{folder}", inWorkFolder(string(Folder)+blank),
		"{url}", "http://"+string(Site)+blank+SiteDomain+"/",
	).Replace(example)
}
