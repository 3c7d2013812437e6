// Package jsondoc writes JSON that is safe to print: characters that a terminal
// would act on or hide are written as escapes, which parsers read back unchanged.
package jsondoc

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Write writes v as an indented document.
func Write[T any](w io.Writer, v T) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	_, err = w.Write(append(EscapeHidden(data), '\n'))
	return err
}

// Compact returns v on one line.
func Compact[T any](v T) ([]byte, error) {
	data, err := json.Marshal(v)
	return EscapeHidden(data), err
}

// EscapeHidden writes the hidden characters of a JSON text as escapes, and replaces invalid
// UTF-8. It need not parse the JSON, since both can occur only inside strings.
func EscapeHidden[T string | []byte](doc T) T {
	for i := 0; i < len(doc); i++ {
		// Nearly every character is printable ASCII, which needs no decoding.
		if doc[i] < ' ' || doc[i] > '~' {
			r, size := utf8.DecodeRuneInString(string(doc[i:min(i+utf8.UTFMax, len(doc))]))
			if i += size - 1; r == utf8.RuneError || text.Hidden(r) {
				return T(escaped(string(doc)))
			}
		}
	}
	return doc
}

func escaped(doc string) []byte {
	out := make([]byte, 0, len(doc))
	for _, r := range doc {
		if !text.Hidden(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
