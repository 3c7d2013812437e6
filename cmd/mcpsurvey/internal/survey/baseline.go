package survey

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// BaselineVersion is the version of the baseline files that we write.
const BaselineVersion = 1

// Baseline is a set of findings that a gate accepts.
type Baseline struct {
	FormatVersion int        `json:"format_version"`
	Findings      []Accepted `json:"findings"`
}

// Accepted is one finding in a baseline. Only the fingerprint is matched. The other fields
// help a person to read the file.
type Accepted struct {
	Fingerprint string `json:"fingerprint"`
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Rule        string `json:"rule"`
}

// newBaseline accepts every finding in s that could fail a gate.
func newBaseline(s *grading.Survey) *Baseline {
	b := &Baseline{FormatVersion: BaselineVersion, Findings: []Accepted{}}
	seen := map[string]bool{}
	for i := range s.Servers {
		for tool, f := range s.Servers[i].AllFindings() {
			if tool != nil && f.Scored() && !seen[f.Fingerprint] {
				seen[f.Fingerprint] = true
				b.Findings = append(b.Findings, Accepted{f.Fingerprint, s.Servers[i].Name, tool.Name, f.Rule})
			}
		}
	}
	return b
}

// ReadBaseline reads a file that --write-baseline wrote.
func ReadBaseline(file string) (*Baseline, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such baseline; create it with --write-baseline", file)
	} else if err != nil {
		return nil, err
	}
	data = text.Decode(data)
	var b Baseline
	err = json.Unmarshal(data, &b)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line, column := text.Position(data, int(syntax.Offset)-1)
		return nil, fmt.Errorf("%s:%d:%d: not valid JSON (%w); correct it, or write it again with --write-baseline", file, line, column, err)
	}
	if b.FormatVersion > BaselineVersion {
		return nil, fmt.Errorf("%s: baseline format %d was %w", file, b.FormatVersion, manifest.ErrNewerFormat)
	}
	if err != nil || b.FormatVersion == 0 || b.Findings == nil {
		return nil, fmt.Errorf(`%s: not a baseline, which has "format_version" and a "findings" list; create one with --write-baseline`, file)
	}
	return &b, nil
}

// WriteBaseline replaces file with a baseline that accepts the findings in s.
func WriteBaseline(file string, s *grading.Survey, leftOut []string) (*Baseline, error) {
	b := newBaseline(s)
	// The old baseline is read only from a regular file. Reading a pipe or a terminal, such as
	// /dev/stdout, would hang.
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if old, err := ReadBaseline(file); err == nil {
			b.inherit(old, s, leftOut)
		} else if errors.Is(err, manifest.ErrNewerFormat) {
			return nil, err
		}
	}
	return b, runs.WriteFile(file, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(b)
	})
}

// Apply marks the findings that b accepts, and returns b's entries that match no finding. It
// does not return the entries of servers that failed or were left out, because those may match
// next time.
func (b *Baseline) Apply(s *grading.Survey, leftOut []string) (stale []Accepted) {
	matched, unseen := map[string]bool{}, unseen(s, leftOut)
	for _, entry := range b.Findings {
		matched[entry.Fingerprint] = false
	}
	for i := range s.Servers {
		for _, f := range s.Servers[i].AllFindings() {
			if _, accepted := matched[f.Fingerprint]; accepted {
				f.Baselined, matched[f.Fingerprint] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(b.Findings), func(entry Accepted) bool {
		return matched[entry.Fingerprint] || unseen[entry.Server]
	})
}

// inherit copies old's entries for the servers that failed or were left out. Without them,
// those servers' findings would fail the gate when they are next captured.
func (b *Baseline) inherit(old *Baseline, s *grading.Survey, leftOut []string) {
	unseen, have := unseen(s, leftOut), map[string]bool{}
	for _, entry := range b.Findings {
		have[entry.Fingerprint] = true
	}
	for _, entry := range old.Findings {
		if unseen[entry.Server] && !have[entry.Fingerprint] {
			b.Findings = append(b.Findings, entry)
		}
	}
	slices.SortStableFunc(b.Findings, func(x, y Accepted) int { return strings.Compare(x.Server, y.Server) })
}

func unseen(s *grading.Survey, leftOut []string) map[string]bool {
	names := map[string]bool{}
	for _, name := range leftOut {
		names[name] = true
	}
	for i := range s.Servers {
		if s.Servers[i].Status != manifest.OK {
			names[s.Servers[i].Name] = true
		}
	}
	return names
}
