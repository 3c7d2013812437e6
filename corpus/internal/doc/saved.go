package doc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// savedForm relates a file's bytes to the text that Clean makes of them.
type savedForm struct {
	data []byte
	// unit is the size in bytes of a code unit: 1 in a legacy code page, 2 in
	// UTF-16 and 4 in UTF-32. It is 0 for UTF-8.
	unit       int
	bigEndian  bool
	lineEnding string

	// rest is the decoded text that seek has not passed yet. It begins at these
	// offsets in the cleaned text and in data.
	rest                    []byte
	cleanOffset, dataOffset int
}

func newSavedForm(data []byte) *savedForm {
	decoded := text.Decode(data)
	f := &savedForm{data: data, rest: decoded, lineEnding: "\n"}
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case bytes.Equal(bytes.TrimLeft(data, "\ufeff"), decoded):
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		f.unit = 4
	case utf8.RuneCount(decoded) == len(data):
		f.unit = 1
	default:
		f.unit = 2
	}
	f.bigEndian = starts("\x00") || starts("\xfe\xff")
	if at := bytes.IndexAny(decoded, "\r\n"); at >= 0 && decoded[at] == '\r' {
		if f.lineEnding = "\r"; bytes.HasPrefix(decoded[at:], []byte("\r\n")) {
			f.lineEnding = "\r\n"
		}
	}
	// Whatever the text does not account for is a byte order mark at the start.
	f.dataOffset = len(data) - f.savedSize(decoded)
	return f
}

// savedSize returns how many of the file's bytes a piece of decoded text takes.
func (f *savedForm) savedSize(decoded []byte) (size int) {
	switch f.unit {
	case 0:
		return len(decoded)
	case 1, 4:
		return f.unit * utf8.RuneCount(decoded)
	}
	for _, r := range string(decoded) {
		size += 2 * utf16.RuneLen(r)
	}
	return size
}

// seek returns the offset in the file of an offset in the cleaned text. It moves only forwards.
func (f *savedForm) seek(cleanOffset int) int {
	passed := 0
	for ; f.cleanOffset < cleanOffset; f.cleanOffset++ {
		if bytes.HasPrefix(f.rest[passed:], []byte("\r\n")) {
			passed++
		}
		passed++
	}
	f.dataOffset += f.savedSize(f.rest[:passed])
	f.rest = f.rest[passed:]
	return f.dataOffset
}

// encode returns new text in the file's encoding, with the file's line ending.
// Outside UTF-8 it writes TOML's escapes for all but ASCII, because the bytes of
// a file do not say which legacy code page it is in.
func (f *savedForm) encode(s string) (out []byte) {
	s = strings.ReplaceAll(s, "\n", f.lineEnding)
	if f.unit == 0 {
		return []byte(s)
	}
	for _, r := range s {
		ascii := string(r)
		if r >= utf8.RuneSelf {
			ascii = escape(r)
		}
		for _, b := range []byte(ascii) {
			unit := make([]byte, f.unit)
			if unit[0] = b; f.bigEndian {
				slices.Reverse(unit)
			}
			out = append(out, unit...)
		}
	}
	return out
}

// escape spells a character as it may stand between double quotes in TOML.
func escape(r rune) string {
	if r > 0xffff {
		return fmt.Sprintf(`\U%08X`, r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}
