package grading

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

var hiddenText = &gradingRule{
	Rule: Rule{
		ID: "hidden-text", Title: "Text holds characters that a reader cannot see", Group: "advisory", Severity: Medium,
		Meaning:    "Invisible and direction-changing characters let a model read something other than what a person approved. Every string of a tool is searched. Those that emoji and joined scripts need are not reported.",
		Example:    `A description with Unicode tag characters, or U+202E in a name.`,
		Fix:        "Remove the characters.",
		References: []string{cite.ASIGoalHijack, cite.MCPPoisoning, cite.CoSAIBoundary},
	},
	applies: func(s *subject) bool { return mayHide(string(s.Raw)) && hiddenPlaces(s.Raw) != nil },
	finding: func(s *subject) Finding {
		places := hiddenPlaces(s.Raw)
		return Finding{Message: s.label() + " has characters that a reader cannot see in its " + places[0].Where + ".", Evidence: places}
	},
	onServer: func(m *manifest.Manifest, _ []subject) []keyedFinding {
		if firstHidden(m.Info.Instructions) < 0 {
			return nil
		}
		return []keyedFinding{{"server", Finding{
			Message:  "The server's instructions hold characters that a reader cannot see.",
			Evidence: []Evidence{hiddenIn("instructions", "", m.Info.Instructions)},
		}}}
	},
}

// hiddenPlaces quotes the first few strings of a tool that hold a hidden character.
func hiddenPlaces(tool manifest.JSON) (places []Evidence) {
	const maxPlaces = 5
	for place, content := range tool.Strings(func(content string) bool { return firstHidden(content) >= 0 }) {
		key := place[:strings.IndexAny(place+".", ".[")]
		path := strings.TrimLeft(place[len(key):], ".")
		if places = append(places, hiddenIn(text.Clip(text.Line(key), 64), text.Clip(path, 400), content)); len(places) == maxPlaces {
			break
		}
	}
	return places
}

// mayHide is a quick test of a tool's raw JSON, which saves decoding the strings of most
// tools. A hidden character appears in JSON either as itself or as an escape.
func mayHide(raw string) bool {
	for i, r := range raw {
		if r == '\\' && mayEscapeHidden(raw[i+1:]) || r > '~' && text.Hidden(r) {
			return true
		}
	}
	return false
}

// mayEscapeHidden reports whether the text after a backslash may spell a hidden character.
func mayEscapeHidden(escape string) bool {
	if digits, isCode := strings.CutPrefix(escape, "u"); isCode {
		code, _ := strconv.ParseUint(digits[:min(len(digits), 4)], 16, 16) // Bad digits give 0, which is hidden.
		return text.Hidden(rune(code)) || utf16.IsSurrogate(rune(code))
	}
	return strings.HasPrefix(escape, "b") || strings.HasPrefix(escape, "f")
}

// hiddenIn quotes the first hidden character in content with the text around it, and gives the
// character's code point.
func hiddenIn(where, path, content string) Evidence {
	i := firstHidden(content)
	r, _ := utf8.DecodeRuneInString(content[i:])
	before := strings.ToValidUTF8(content[max(0, i-30):i], "")
	return Evidence{Where: where, Path: path, Text: text.Line(before + text.Clip(content[i:], 20)), Note: fmt.Sprintf("the character %U", r)}
}

// firstHidden returns the offset of the first hidden character in content, or -1 if there is
// none.
func firstHidden(content string) int {
	previous := ' '
	for i, r := range content {
		if (r < ' ' || r > '~') && text.Hidden(r) && !ordinaryAfter(previous, r) {
			return i
		}
		previous = r
	}
	return -1
}

// ordinaryAfter reports whether the invisible character r is part of ordinary writing when it
// follows previous. That is true of the characters that build emoji, and of the joiners in
// Arabic and Indic scripts.
func ordinaryAfter(previous, r rune) bool {
	const textStyle, emojiStyle, nonJoiner, joiner = 0xFE0E, 0xFE0F, 0x200C, 0x200D
	visible := previous >= utf8.RuneSelf && !text.Hidden(previous)
	switch r {
	case textStyle, emojiStyle:
		return visible || strings.ContainsRune("0123456789#*", previous)
	case joiner, nonJoiner:
		return previous == emojiStyle || visible && !unicode.In(previous, unicode.Latin, unicode.Cyrillic, unicode.Han)
	}
	return false
}
