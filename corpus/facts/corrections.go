// Package facts holds the plain values that corpus reads and grading judges.
// It does no I/O.
package facts

import "time"

// Decision is what a publisher concluded after checking a finding.
type Decision string

// These are the decisions that a publisher can record.
const (
	Withdrawn Decision = "withdrawn"
	Confirmed Decision = "confirmed"
	// Added records a false hint for which grading gave no finding.
	Added Decision = "added"
	// Accepted records that a tool's hints are true.
	Accepted Decision = "accepted"
)

// Correction records a publisher's decision on one finding. The decision applies only while
// the tool's content is the same as when it was checked.
type Correction struct {
	Server string `json:"server"`
	// Fingerprint names the finding. It is empty if the decision is Added or Accepted.
	Fingerprint string `json:"fingerprint"`
	// Tool is the tool's name. It is required only if the decision is Added or Accepted.
	Tool string `json:"tool,omitempty"`
	// Effect and Reach say what the publisher found the tool to do, if the decision is Added.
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
	// Expires is the first instant at which the decision no longer applies. If it is zero, the
	// decision never expires.
	Expires time.Time `json:"expires,omitzero"`
	// Shared makes the decision cover identical tools in every other server too.
	Shared bool `json:"shared,omitempty"`
	// Origin is nil in a stored decision. When grading derives a decision from a stored one,
	// Origin points to the stored one. That is either an Accepted decision on the tool, or a
	// Shared decision on another server's identical tool.
	Origin *Correction `json:"-"`
}

// SameSubject reports whether two decisions are about the same finding on the same definition
// of a tool, so that only one of them can be kept.
func (c Correction) SameSubject(other Correction) bool {
	return c.Server == other.Server && c.Fingerprint == other.Fingerprint && c.ToolHash == other.ToolHash
}

// Embargo keeps a server out of everything that is published.
type Embargo struct {
	Server string `json:"server"`
	// Until is the first instant at which the embargo no longer applies. If it is zero, the
	// embargo has no end.
	Until time.Time `json:"until,omitzero"`
}

// InForce reports whether the embargo applies at the given time.
func (e Embargo) InForce(at time.Time) bool { return e.Until.IsZero() || at.Before(e.Until) }
