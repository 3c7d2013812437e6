package rows

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Observed counts what came of calling tools in the sandbox. Its zero value is a
// survey that did not observe.
type Observed struct {
	// Of counts all the tools, and Called counts those that were called. Answered counts the
	// called tools that answered at least once without an error.
	Called, Of, Answered int
	// Proved counts the accusations that a call showed to be true, and that were not
	// withdrawn.
	Proved int
	// failed counts the called tools that never answered, and skipped the tools that were not
	// called. The key of each is the reason.
	failed, skipped map[string]int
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
		o.failed, o.skipped = map[string]int{}, map[string]int{}
	}
	o.Of += v.Counts.Tools
	if record.Skipped != "" && v.Counts.Tools > 0 {
		o.skipped[record.Skipped] += v.Counts.Tools
		return
	}
	for _, tool := range record.Tools {
		if len(tool.Calls) == 0 {
			o.skipped[cmp.Or(tool.Skipped, noReason)]++
			continue
		}
		o.Called++
		if e := endingOf(tool.Calls); e.outcome == manifest.CallAnswered {
			o.Answered++
		} else {
			o.failed[e.reason]++
		}
	}
	for f := range v.AllFindings() {
		if f.Proved() && !f.Withdrawn() {
			o.Proved++
		}
	}
}

// An ending is one way in which a call can end. Its reason explains, for a reader, why the
// call was not answered.
type ending struct {
	outcome manifest.CallOutcome
	cause   manifest.CallCause
	reason  string
}

// endings is in order of priority. If a tool's calls ended in several ways, the first that
// matches is reported.
var endings = []ending{
	{manifest.CallAnswered, "", ""},
	{manifest.CallFailed, manifest.CauseStandInReply, "it could not use the stand-in's empty reply"},
	{manifest.CallFailed, manifest.CauseCertificate, "it did not trust the stand-in's certificate"},
	{manifest.CallFailed, manifest.CauseConnection, "it could not connect to its service"},
	{manifest.CallFailed, manifest.CauseProgram, "it needs a program that the sandbox lacks"},
	{manifest.CallFailed, manifest.CauseSettings, "it wanted a real credential or another setting"},
	{manifest.CallTimedOut, "", "it timed out"},
	{manifest.CallCrashed, "", "the server crashed"},
	{manifest.CallFailed, "", "it reported an error"},
	{manifest.CallRejected, "", "it rejected the arguments"},
}

const noReason = "no reason was recorded"

func endingOf(calls []manifest.Call) ending {
	for _, e := range endings {
		if slices.ContainsFunc(calls, func(call manifest.Call) bool { return call.Outcome == e.outcome && call.Cause == e.cause }) {
			return e
		}
	}
	return ending{reason: noReason}
}

// SummarizeCalls reduces a tool's calls to at most one, to save memory. Observed gives the
// same counts for the summary as for the original calls.
func SummarizeCalls(calls []manifest.Call) []manifest.Call {
	if len(calls) == 0 {
		return nil
	}
	e := endingOf(calls)
	return []manifest.Call{{Outcome: e.outcome, Cause: e.cause}}
}

// String says how many tools were called, how many answered and how many findings were proved.
// It then says why the other tools did not answer or were not called.
func (o Observed) String() string {
	if o.Of == 0 {
		return ""
	}
	counts := text.Number(o.Called) + " of " + text.Plural(o.Of, "tool") + " called"
	if o.Called > 0 {
		counts += ", " + text.Number(o.Answered) + " answered, " + text.Plural(o.Proved, "finding") + " proved"
	}
	return counts + "." + byReason("Failed", o.failed) + byReason("Not called", o.skipped)
}

// byReason lists the counts, largest first, as a further sentence. It is empty if there are none.
func byReason(heading string, counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, reason := range reasons {
		reasons[i] = text.Line(reason) + " (" + text.Number(counts[reason]) + ")"
	}
	return " " + heading + ": " + strings.Join(reasons, "; ") + "."
}

// Proof returns the evidence from the call that showed an accusation to be true. Its Text is
// the call's arguments, and its Note says what happened. Observed evidence that has a rule id
// is not a proof: it only supports what the tool's text suggests.
func (f Finding) Proof() (proof grading.Evidence, proved bool) {
	i := slices.IndexFunc(f.Evidence, func(e grading.Evidence) bool { return e.Source == "observed" && e.Rule == "" })
	if i < 0 || !f.Accusation() {
		return proof, false
	}
	return f.Evidence[i], true
}

// Proved reports whether a call showed the accusation to be true.
func (f Finding) Proved() bool {
	_, proved := f.Proof()
	return proved
}

// ReplayNote is printed above the command from Replay.
const ReplayNote = "This calls the tool again in the sealed sandbox. Run it beside a servers.toml that has the server."

// Replay returns a shell command that repeats the call that proved f. It is empty if there is
// no proof, or if the server's or tool's name would have to be shortened or escaped for
// display.
func (f Finding) Replay() string {
	if !f.Proved() || f.Tool == nil {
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
