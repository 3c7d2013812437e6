package importer

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// A platformFit says how well a bundle suits a platform. Lower is better.
type platformFit int

const (
	namesPlatform platformFit = iota
	namesSystemOnly
	namesNoPlatform
	namesOtherProcessor
	namesOtherSystem
)

// platformWords holds, under Go's name for each system and processor, a pattern
// for the ways in which release files spell it.
var platformWords = sync.OnceValues(func() (systems, processors map[string]*regexp.Regexp) {
	word := func(spellings string) *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^a-z0-9])(?:` + spellings + `)(?:$|[^a-z0-9])`)
	}
	systems = map[string]*regexp.Regexp{
		"linux": word(`linux(?:64)?`), "darwin": word(`darwin|macos|mac|osx|apple`), "windows": word(`windows|win(?:32|64)?`), "freebsd": word(`freebsd`),
	}
	processors = map[string]*regexp.Regexp{
		"amd64": word(`amd64|x64|x86[_-]64`), "arm64": word(`arm64|aarch64`), "386": word(`i?[36]86|ia32`), "arm": word(`arm(?:v[67]l?|hf)?`),
	}
	return systems, processors
})

// bundleFit judges a bundle by its file's name, since a listing has no field for the platform.
func bundleFit(address, system, processor string) platformFit {
	name := strings.ToLower(path.Base(address))
	// mentions reports whether the file's name matches our platform's pattern, and whether it
	// matches any of the patterns.
	mentions := func(words map[string]*regexp.Regexp, ours string) (matches, hasAny bool) {
		for key, pattern := range words {
			if pattern.MatchString(name) {
				matches, hasAny = matches || key == ours, true
			}
		}
		return matches, hasAny
	}
	systems, processors := platformWords()
	ourSystem, anySystem := mentions(systems, system)
	ourProcessor, anyProcessor := mentions(processors, processor)
	switch {
	case anySystem && !ourSystem:
		return namesOtherSystem
	case anyProcessor && !ourProcessor:
		return namesOtherProcessor
	case ourSystem && ourProcessor:
		return namesPlatform
	case ourSystem:
		return namesSystemOnly
	}
	return namesNoPlatform
}
