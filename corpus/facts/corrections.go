// Package facts holds the plain values that corpus reads and grading judges.
// It does no I/O.
package facts

import "time"

// Decision is what a publisher concluded after checking a finding.
type Decision string

// The decisions that a correction can record.
const (
	Withdrawn Decision = "withdrawn"
	Confirmed Decision = "confirmed"
	// Added records a false hint for which grading gave no finding.
	Added Decision = "added"
)

// Correction records that a publisher checked one finding. It applies only
// while the tool is the one that was checked.
type Correction struct {
	Server string `json:"server"`
	// Fingerprint names the finding. It is empty if the decision is Added.
	Fingerprint string `json:"fingerprint"`
	// Tool is the tool's name, which only Added requires.
	Tool string `json:"tool,omitempty"`
	// Effect and Reach are what the publisher found that an Added tool does.
	// One of them may be empty.
	Effect string `json:"effect,omitempty"`
	Reach  string `json:"reach,omitempty"`
	// ToolHash is the tool's content hash when it was checked. It is empty
	// for a finding on the server as a whole.
	ToolHash string   `json:"tool_hash,omitempty"`
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	// Reply is what the server's maintainer answered.
	Reply string `json:"reply,omitempty"`
	// Expires is the first instant at which it no longer applies; zero is never.
	Expires time.Time `json:"expires,omitzero"`
}

// SameSubject reports whether two decisions are about the same finding on the
// same content of a tool, so that only one of them can be kept.
func (c Correction) SameSubject(other Correction) bool {
	return c.Server == other.Server && c.Fingerprint == other.Fingerprint && c.ToolHash == other.ToolHash
}

// Embargo keeps a server out of everything that is published.
type Embargo struct {
	Server string `json:"server"`
	// Until is the first instant at which it no longer applies; zero is never.
	Until time.Time `json:"until,omitzero"`
}

// InForce reports whether the embargo applies at the given time.
func (e Embargo) InForce(at time.Time) bool { return e.Until.IsZero() || at.Before(e.Until) }
