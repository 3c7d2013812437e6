package text

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseSize parses a size such as "32MB" into bytes, with 1024 bytes to a KB. It refuses a
// number below 1024 that has no unit, because the unit was probably forgotten.
func ParseSize(s string) (int64, error) {
	s = strings.ToUpper(strings.ReplaceAll(s, " ", ""))
	digits := strings.TrimRight(s, "KMGTIB")
	unit := strings.TrimSuffix(strings.TrimSuffix(s[len(digits):], "B"), "I")
	power, known := map[string]int{"": 0, "K": 1, "M": 2, "G": 3, "T": 4}[unit]
	n, err := strconv.ParseFloat(digits, 64)
	bytes := math.Ldexp(n, 10*power)
	if inRange := bytes >= 1 && bytes <= 1<<50; err != nil || !known || !inRange {
		return 0, errors.New(`is not a size; write one such as "512KB", "32MB" or "2GB"`)
	}
	if digits == s && bytes < 1024 {
		return 0, errors.New(`has no unit; write "` + s + `MB", or "` + s + `B" for bytes`)
	}
	return int64(bytes), nil
}

// FormatSize writes a number of bytes in the units that ParseSize reads, to one
// decimal at most: "512 bytes", "32 MB", "1.5 GB".
func FormatSize(bytes int64) string {
	if bytes < 1024 {
		return Plural(int(bytes), "byte")
	}
	size, units := float64(bytes)/1024, []string{"KB", "MB", "GB", "TB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + units[0]
}
