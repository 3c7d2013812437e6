package grants

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	snapshotKind    = "mcpsurvey audit baseline"
	snapshotVersion = 2
)

// Snapshot is a repository's grants at one time. It marshals as a baseline file.
type Snapshot struct {
	Kind          string       `json:"kind"`
	FormatVersion int          `json:"format_version"`
	Grants        facts.Grants `json:"grants"`
	Reviewed      []Review     `json:"reviewed"`
}

// Snapshot returns the audited state, for a later audit to measure drift from.
func (a *Audit) Snapshot() *Snapshot {
	return &Snapshot{Kind: snapshotKind, FormatVersion: snapshotVersion, Grants: *a.Inventory, Reviewed: a.Reviewed}
}

func (s *Snapshot) isFormat1() bool { return s.FormatVersion == 1 }

// ParseSnapshot reads a baseline file. A baseline of format 1 may hold passwords that were not
// recognised when it was saved. Call hosts.Mask to remove them.
func ParseSnapshot(data []byte) (*Snapshot, error) {
	const remedy = "make one with `mcpsurvey audit --save-baseline FILE`"
	data = text.Decode(data)
	var s Snapshot
	err := json.Unmarshal(data, &s)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		line, _ := text.Position(data, int(syntax.Offset))
		return nil, fmt.Errorf("line %d is not valid JSON, so this is no audit baseline; %s", line, remedy)
	case s.Kind == snapshotKind && s.FormatVersion > snapshotVersion:
		return nil, fmt.Errorf("the baseline has format version %d and this mcpsurvey reads up to %d; upgrade mcpsurvey", s.FormatVersion, snapshotVersion)
	case err != nil || s.Kind != snapshotKind || s.FormatVersion < 1:
		return nil, errors.New("this is not an audit baseline; " + remedy)
	}
	return &s, nil
}
