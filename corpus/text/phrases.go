package text

import (
	"strconv"
	"strings"
)

// Number writes n with commas, like "1,200".
func Number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Plural is like "1 tool" or "1,200 tools". The noun must be one that takes an s.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List joins items as a sentence does: "a, b and c". Past most items it counts
// the rest, as in "a, b and 3 more". A most of 0 is no limit.
func List(items []string, most int) string {
	switch last := len(items) - 1; {
	case most > 0 && len(items) > most:
		return strings.Join(items[:most], ", ") + " and " + Number(len(items)-most) + " more"
	case last > 0:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
