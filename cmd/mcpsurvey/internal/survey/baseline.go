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

// WriteBaseline replaces file with a baseline of the findings, and returns how many it has.
// The file's old entries are kept for the unseen servers, which failed or were left out.
// Without them, those servers' findings would fail the gate when they are next captured.
func WriteBaseline(file string, findings []Accepted, unseen map[string]bool) (int, error) {
	b := &Baseline{FormatVersion: BaselineVersion, Findings: append([]Accepted{}, findings...)}
	// The old baseline is read only from a regular file. Reading a pipe or a terminal, such as
	// /dev/stdout, would hang.
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if old, err := ReadBaseline(file); err == nil {
			current := map[string]bool{}
			for _, entry := range findings {
				current[entry.Fingerprint] = true
			}
			b.Findings = append(b.Findings, slices.DeleteFunc(old.Findings, func(entry Accepted) bool { return !unseen[entry.Server] || current[entry.Fingerprint] })...)
		} else if errors.Is(err, manifest.ErrNewerFormat) {
			return 0, err
		}
	}
	slices.SortStableFunc(b.Findings, func(x, y Accepted) int { return strings.Compare(x.Server, y.Server) })
	return len(b.Findings), runs.WriteFile(file, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(b)
	})
}
