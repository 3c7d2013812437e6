package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// Hash identifies a JSON value by its content. It ignores spacing, escapes, the spelling of
// numbers, and the order of keys and of the items in enum, type and required lists. Decisions
// in users' corpora refer to these hashes, so they must never change.
func (j JSON) Hash() string {
	sum := sha256.Sum256(appendCanonical(make([]byte, 0, len(j)), gjson.Parse(string(j)), ""))
	return hex.EncodeToString(sum[:8])
}

// appendCanonical appends the one spelling that all equal values share. The key
// is the value's name in its object, which decides whether a list's order counts.
func appendCanonical(out []byte, value gjson.Result, key string) []byte {
	switch {
	case value.IsObject():
		return appendObject(out, value)
	case value.IsArray():
		var items [][]byte
		elements(value, func(item gjson.Result) { items = append(items, appendCanonical(nil, item, "")) })
		if key == "enum" || key == "required" || key == "type" {
			slices.SortFunc(items, bytes.Compare)
		}
		return append(append(append(out, '['), bytes.Join(items, []byte(","))...), ']')
	case value.Type == gjson.String:
		return appendString(out, value.Str)
	case value.Type == gjson.Number:
		return strconv.AppendFloat(out, value.Num, 'g', -1, 64)
	}
	return append(out, value.Raw...)
}

func appendObject(out []byte, object gjson.Result) []byte {
	fields := sortedMembers(object)
	out = append(out, '{')
	for i, field := range fields {
		// If a key is repeated, only its last value counts.
		if i+1 == len(fields) || fields[i+1].key != field.key {
			out = append(appendCanonical(appendString(out, field.key), gjson.Parse(field.raw), field.key), ',')
		}
	}
	return append(out, '}')
}

// appendString writes the length before the text, which is unambiguous and cheaper than quoting.
func appendString(out []byte, s string) []byte {
	return append(append(strconv.AppendInt(append(out, '"'), int64(len(s)), 10), ':'), s...)
}
