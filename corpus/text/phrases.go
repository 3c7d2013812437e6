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

// Plural returns a count with its noun, such as "1 tool" or "1,200 tools". The noun must form
// its plural with an s.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List joins items as a sentence does: "a, b and c". If there are more than limit items, it
// counts the rest, as in "a, b and 3 more". A limit of 0 lists them all.
func List(items []string, limit int) string {
	switch last := len(items) - 1; {
	case limit > 0 && len(items) > limit:
		return strings.Join(items[:limit], ", ") + " and " + Number(len(items)-limit) + " more"
	case last > 0:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
