package grading

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// CompareVersions orders versions oldest first. One survey can mix semantic
// versions, PEP 440 and dates, and no one library's order covers them all.
func CompareVersions(a, b string) int {
	return cmp.Or(slices.CompareFunc(versionParts(a), versionParts(b), func(x, y versionPart) int {
		return cmp.Or(x.class-y.class, cmp.Compare(x.text, y.text))
	}), cmp.Compare(a, b))
}

type versionPart struct {
	class int
	text  string
}

// These are the classes of a version's parts. Their order gives 1.0.dev1 < 1.0rc1 < 1.0 <
// 1.0.post1 < 1.0.1.
const (
	development = iota
	preRelease
	end
	postRelease
	number
	unresolved
)

func versionParts(version string) (parts []versionPart) {
	if version == "latest" {
		return []versionPart{{class: unresolved}}
	}
	version, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(version), "v"), "+")
	if core, suffix, ok := strings.Cut(version, "-"); ok && strings.Count(core, ".") == 2 {
		// In a semantic version even a bare number after the dash is a pre-release.
		version = core + ".pre." + suffix
	}
	for version != "" {
		digits := unicode.IsDigit(rune(version[0]))
		length := strings.IndexFunc(version, func(r rune) bool {
			return unicode.IsDigit(r) != digits || strings.ContainsRune(".-_", r)
		})
		if length < 0 {
			length = len(version)
		}
		switch word := version[:length]; {
		case word == "":
			length = 1
		case digits:
			parts = append(parts, versionPart{number, strings.Repeat("0", max(0, 20-length)) + word})
		case word == "dev":
			parts = append(parts, versionPart{development, word})
		case word == "post":
			parts = append(parts, versionPart{postRelease, word})
		default:
			parts = append(parts, versionPart{preRelease, word})
		}
		version = version[length:]
	}
	return append(parts, versionPart{class: end})
}
