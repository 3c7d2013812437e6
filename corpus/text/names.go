package text

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// FileName derives a safe file name, without an extension, from any text. Different texts get
// different names, even on file systems that ignore case. To ensure this, a text that had to
// be changed gets "--" and a hash appended, and an unchanged name never contains "--".
func FileName(s string) string {
	const limit = 80
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("._@", r)
	})
	name := strings.ReplaceAll(strings.Join(words, "-"), "..", "_")
	name = strings.Trim(name[:min(len(name), limit)], ".-")
	if name == "" || windowsDevice(name) {
		name = "_" + name
	}
	if name == s {
		return name
	}
	return name + "--" + ShortHash(s, 6)
}

// ShortHash returns the first size bytes of the SHA-256 of s, in hexadecimal. Size is at most 32.
func ShortHash(s string, size int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:size])
}

func windowsDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	numbered := len(stem) == 4 && (stem[:3] == "com" || stem[:3] == "lpt") && stem[3] <= '9'
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}

// Suggest returns the option that word is most likely a misspelling of, or "" if none is
// close.
func Suggest(word string, options []string) string {
	fold := strings.NewReplacer("-", "", "_", "", " ", "")
	typed := fold.Replace(strings.ToLower(Clip(word, 200)))
	best, bestDistance := "", utf8.RuneCountInString(typed)/3+2
	for _, option := range options {
		if d := levenshtein.ComputeDistance(typed, fold.Replace(strings.ToLower(option))); d < bestDistance {
			best, bestDistance = option, d
		}
	}
	return best
}
