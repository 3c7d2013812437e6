package remedy

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// A Trial is one way of starting the server, together with its outcome.
type Trial struct {
	*list.Outcome
	// Plan is the launch with Changes applied. It is empty if the install failed.
	Plan    start.Plan
	Changes Changes
	// Remedies names each remedy that contributed to Changes, as captures record it.
	Remedies []string
	// FreshInstallFailure says what went wrong with today's dependencies. It is set only if
	// the trial uses the dependencies of the day on which the package was released.
	FreshInstallFailure string

	// Report is what a failed server's output says.
	Report diagnose.Report
	// OwnFault says that the failure was caused by a value which the scanner or the import
	// command made up.
	OwnFault bool
	// Rejected names the variables and flags whose placeholders the server turned
	// down, in this trial or in those that followed from it.
	Rejected []string
	// ConnectsAtStart says that the server tried to reach a placeholder address.
	ConnectsAtStart bool

	// signs holds a sentence for each sign that a remedy found of tools missing from the list.
	signs []string
	// warningIsHarmless says that the server's warning proved not to concern its list.
	warningIsHarmless bool
}

// diagnose reads the output of a failed launch, and works out whether a made-up value is to blame.
func (t *Trial) diagnose(j *resolve.Job) {
	t.Report = t.Diagnosis()
	slots := t.Changes.slots(j)
	switch t.Report.Obstacle {
	case diagnose.NeedsNetwork:
		for _, s := range slots {
			// A driver may print the address that "localhost" resolved to.
			local := strings.Contains(s.Value, "://localhost") && diagnose.RefusedLocally(t.Said())
			if local || strings.Contains(s.Value, ".invalid") {
				t.OwnFault, t.ConnectsAtStart, t.Rejected = true, true, append(t.Rejected, s.Name)
			}
		}
	case "":
		// A request for further variables often lists those that the server already has.
		if asksForMore := len(t.unset(t.Report.Variables)) > 0; asksForMore && !strings.Contains(t.Report.Cause, "placeholder") {
			return
		}
		for _, b := range blamedIn(t.Said(), slots) {
			t.OwnFault, t.Rejected = true, append(t.Rejected, b.Name)
		}
	}
}

// learnFrom copies to t what a later trial showed about made-up values, because that trial
// will not be reported.
func (t *Trial) learnFrom(later *Trial) {
	if !later.Changes.sameCode(t.Changes) {
		return
	}
	t.ConnectsAtStart = t.ConnectsAtStart || later.ConnectsAtStart
	for _, name := range t.Report.Variables {
		if later.Changes.Env[name] != "" {
			t.Rejected = append(t.Rejected, name)
		}
	}
	if later.ConnectsAtStart {
		t.Rejected = append(t.Rejected, later.Rejected...)
	}
}

// differsFrom reports whether the server accepted a change and failed over something else.
func (t *Trial) differsFrom(before *Trial) bool {
	switch {
	case t.Phase == list.PhaseInstall:
		return false
	case !t.Changes.sameCode(before.Changes):
		// With other dependencies, the same crash has another stack trace.
		return t.Changes.Install.Bin != before.Changes.Install.Bin || withoutDigits(t.trouble()) != withoutDigits(before.trouble())
	}
	same := withoutDigits(t.Said()) == withoutDigits(before.Said()) && t.Err.Error() == before.Err.Error()
	added := slices.DeleteFunc(t.Changes.Arguments(), func(arg string) bool { return slices.Contains(before.Changes.Arguments(), arg) })
	return !same && !diagnose.Objects(t.Said(), added)
}

// withoutDigits drops the times and process ids by which two runs of one failure differ.
func withoutDigits(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }

// gotFurtherThan reports whether a failure tells more about the server than the one
// that it followed from. A failure that the scanner's own changes may have caused never does.
func (t *Trial) gotFurtherThan(before *Trial) bool {
	now, was := t.Changes.Install, before.Changes.Install
	switch {
	case t.Phase == list.PhaseInstall:
		// A build that failed says why, where the plain install only said that one was needed.
		return before.Phase == list.PhaseInstall && now.Build && !was.Build
	case now.Bin != was.Bin && len(t.Changes.Edited) == 0, t.Changes.StandIn, !t.differsFrom(before):
		return false
	case before.Phase == list.PhaseInstall:
		return true
	case !t.Changes.sameCode(before.Changes):
		stillStuck := t.Report.Obstacle == diagnose.BrokenPackage || t.Report.Obstacle == diagnose.OldRuntime && before.Report.Obstacle == diagnose.OldRuntime
		return !stillStuck && (before.Report.Obstacle != "" || t.explainsItself())
	}
	return !t.OwnFault && (before.OwnFault || t.explainsItself())
}

// explainsItself tells a failure that shows what the server needs from one that
// a wrong guess may have caused.
func (t *Trial) explainsItself() bool {
	if diagnose.IsUsage(t.Report.Cause) {
		return false
	}
	return t.Phase == list.PhaseList || t.Report.Obstacle != "" || t.Report.NeedsConfig || diagnose.WantsCredentials(t.Report.Cause)
}

// trouble says in one line what was wrong with the trial.
func (t *Trial) trouble() string {
	if t.Err == nil {
		return "its tools had empty input schemas"
	}
	return cmp.Or(t.Report.Cause, t.Err.Error())
}

// Placeholders names the variables that the scanner supplied, sorted. For a failure
// it includes the variables that later trials supplied to no avail.
func (t *Trial) Placeholders() []string {
	names := slices.DeleteFunc(slices.Clone(t.Rejected), func(name string) bool { return name == "" || name[0] == '-' })
	return slices.Compact(slices.Sorted(slices.Values(append(names, t.Changes.Variables()...))))
}

// ExitedByChoice reports whether the server exited with a status. A signal, by
// contrast, may have come from a shortage of memory that will not recur.
func (t *Trial) ExitedByChoice() bool {
	exit, exited := errors.AsType[*start.ExitError](t.Err)
	return exited && !exit.Signalled && !exit.AtLimit
}

// unset returns those of the variables that the trial's launch did not have.
func (t *Trial) unset(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, given := t.Plan.Env[name]
		return given
	})
}

// documented returns the variables that the trial's package names. A command has none.
func (t *Trial) documented(j *resolve.Job) diagnose.Documented {
	if t.Plan.Package == nil {
		return diagnose.Documented{}
	}
	// A root keeps the package's symbolic links from leading to the user's files.
	root, err := os.OpenRoot(t.Plan.Package.Dir)
	if err != nil {
		return diagnose.Documented{}
	}
	defer root.Close()
	return diagnose.ReadPackage(root.FS(), j.Package)
}
