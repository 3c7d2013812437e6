// Package text decodes files as people save them, and makes untrusted text
// safe to show, store and name files after. It does no I/O.
package text

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\xef\xbb\xbf"

// Decode returns a file's content as UTF-8 without a byte order mark. It
// recognises UTF-16 and UTF-32 and, in a file that holds no UTF-8 sequence at
// all, Windows-1252. Clean input is returned as it is, not copied.
func Decode(data []byte) []byte {
	if enc := sniff(data); enc != nil {
		if decoded, err := enc.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	// A file can start with two byte order marks, if an editor added one to a file that
	// already had one.
	for bytes.HasPrefix(data, []byte(byteOrderMark)) {
		data = data[len(byteOrderMark):]
	}
	return data
}

// sniff guesses a file's encoding, and returns nil for UTF-8. Every format that we read starts
// with an ASCII character, so a zero in the first two bytes reveals UTF-16 without a byte
// order mark.
func sniff(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data) && !hasMultibyte(data):
		return charmap.Windows1252
	}
	return nil
}

func hasMultibyte(data []byte) bool {
	for len(data) > 0 {
		_, size := utf8.DecodeRune(data)
		if size > 1 {
			return true
		}
		data = data[size:]
	}
	return false
}

// Position turns a byte offset into a line and a column, both counted from 1.
func Position(data []byte, offset int) (line, column int) {
	before := data[:max(0, min(offset, len(data)))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[lineStart:]) + 1
}
