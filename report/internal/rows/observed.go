package rows

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Observed counts the tools that were called in the sandbox. Its zero value is a
// survey that did not observe.
type Observed struct {
	Called, Of int
	// skipped counts the other tools by the reason.
	skipped map[string]int
}

// Observed counts v's own tools.
func (v *Version) Observed() (o Observed) {
	o.add(v)
	return o
}

func (o *Observed) add(v *Version) {
	record := v.Capture.Observation
	if record == nil {
		return
	}
	if o.skipped == nil {
		o.skipped = map[string]int{}
	}
	o.Of += v.Counts.Tools
	if record.Skipped != "" && v.Counts.Tools > 0 {
		o.skipped[record.Skipped] += v.Counts.Tools
		return
	}
	for _, tool := range record.Tools {
		if len(tool.Calls) > 0 {
			o.Called++
		} else {
			o.skipped[cmp.Or(tool.Skipped, "no reason was recorded")]++
		}
	}
}

// String says how many tools were called, and why the others were not.
func (o Observed) String() string {
	if o.Of == 0 {
		return ""
	}
	called := text.Number(o.Called) + " of " + text.Plural(o.Of, "tool") + " called."
	reasons := slices.SortedFunc(maps.Keys(o.skipped), func(a, b string) int { return cmp.Or(o.skipped[b]-o.skipped[a], cmp.Compare(a, b)) })
	if len(reasons) == 0 {
		return called
	}
	for i, reason := range reasons {
		reasons[i] = text.Line(reason) + " (" + text.Number(o.skipped[reason]) + ")"
	}
	return called + " Not called: " + strings.Join(reasons, "; ") + "."
}

// Proof is the call that showed an accusation to be true: its Text is the
// arguments, and its Note what happened. Observed evidence that has a rule id is only a sign
// that seconds the tool's text, and proves nothing.
func (f Finding) Proof() (proof grading.Evidence, proved bool) {
	i := slices.IndexFunc(f.Evidence, func(e grading.Evidence) bool { return e.Source == "observed" && e.Rule == "" })
	if i < 0 || !f.Accusation() {
		return proof, false
	}
	return f.Evidence[i], true
}

// ReplayNote introduces the command that Replay gives.
const ReplayNote = "This calls the tool again in the sealed sandbox. Run it beside a servers.toml that has the server."

// Replay is a shell command that repeats f's proof. It is empty if there is none,
// or if a name could not be shown as it must be typed.
func (f Finding) Replay() string {
	if _, proved := f.Proof(); !proved || f.Tool == nil {
		return ""
	}
	server, tool := f.Version.Name, f.Tool.Name
	if Name(server) != server || Name(tool) != tool {
		return ""
	}
	return "mcpsurvey scan --only=" + shellWord(server) + " --observe-tool=" + shellWord(tool) + " --fresh"
}

// shellWord quotes s for a POSIX shell, unless it needs none.
func shellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@"
	if strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
