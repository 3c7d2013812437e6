package grading

import "slices"

// Severity ranks findings.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

func (s Severity) level() int {
	return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s)
}

// Compare returns a negative number if s is lower than other, a positive one if it is higher,
// and zero if they are equal.
func (s Severity) Compare(other Severity) int { return s.level() - other.level() }

// AtLeast reports whether s is at or above threshold. It is always false for a threshold that
// is not a severity, such as "never".
func (s Severity) AtLeast(threshold Severity) bool {
	return threshold.level() >= 0 && s.Compare(threshold) >= 0
}
