// Package observe calls a server's tools inside a sealed sandbox and records what they do. It
// is the only package that calls a surveyed server's tools. It always starts the server
// itself, so it cannot be pointed at one that is not sealed in.
//
// It only records acts. Package grading decides what they prove.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/arguments"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Server says how to start and reach a server that has been listed before.
type Server struct {
	// Plan must hold no real credential, and must have its port assigned.
	start.Plan
	// Listed is the server's capture.
	Listed *manifest.Manifest
	// Headers are sent to a server that speaks HTTP.
	Headers map[string]string
	// Clean masks the secrets in any text from the server before it is recorded.
	Clean func(string) string
}

// Options say what to call.
type Options struct {
	// Only, if not empty, names the only tools to call. By default, a tool is called if its
	// hints claim that it is read-only, non-destructive or closed-world.
	Only []string
	// First names the tools to call ahead of the others.
	First []string
	// Examples maps a tool's name to example arguments, each a JSON object. If the tool's
	// hints make none of those claims, its examples are instead run at the start of each
	// process to set it up, such as by opening a page for other tools to read.
	Examples map[string][]string
	// NoPlaceholders keeps the server from getting the variables that its errors ask for.
	NoPlaceholders bool
	// ClientVersion is the version of mcpsurvey that is reported to the server.
	ClientVersion string
	Limits        Limits
}

// Limits bound the time and calls that are spent on one server. A zero field means the
// default.
type Limits struct {
	// Start is the deadline for starting the server, and Call for one call. Tool and Server
	// are the times after which no further call of one tool, or of any tool, is begun. The
	// repeated calls at the end get an additional third of Server.
	Start, Call, Tool, Server time.Duration
	// Calls is the maximum number of calls, not counting repeated ones.
	Calls int
}

func (l Limits) orDefaults() Limits {
	return Limits{
		Start: cmp.Or(l.Start, time.Minute), Call: cmp.Or(l.Call, 5*time.Second), Tool: cmp.Or(l.Tool, 10*time.Second),
		Server: cmp.Or(l.Server, 3*time.Minute), Calls: cmp.Or(l.Calls, 4000),
	}
}

const (
	maxCrashesPerTool = 2
	maxRepeatsPerTool = 4
)

// These are the reasons why a server or a tool was not called.
const (
	didNotStart  = "the server did not start in the sealed sandbox"
	lowersNoRisk = "its hints lower no risk"
	notAskedFor  = "other tools were asked for"
	sharesName   = "its name is not unique"
	outOfTime    = "the server's time ran out"
	outOfCalls   = "the server's calls ran out"
)

// A subject is a tool to call, with its record so far.
type subject struct {
	tool   manifest.Tool
	record *manifest.ObservedTool
	// templates holds the arguments of each call in record.Calls, except the repeated calls.
	templates []arguments.Template
}

type observer struct {
	Server
	Options
	// session is nil until a call needs one.
	session *session
	calls   int
	// atStart holds the endpoints that the server requested before any call.
	atStart map[string]bool
	// placeholders holds the variables that were added to Env because a call asked for them.
	placeholders      map[string]string
	placeholderRounds int
}

// Run observes a server. It always returns an observation, which holds whatever was seen
// before any error. An error means that the server did not start or restart, that time ran out
// during the repeated calls, or that ctx ended.
func Run(ctx context.Context, server Server, options Options) (*manifest.Observation, error) {
	started := time.Now()
	options.Limits = options.Limits.orDefaults()
	o := &observer{Server: server, Options: options, atStart: map[string]bool{}}
	defer o.endSession()
	observation := &manifest.Observation{Tools: make([]manifest.ObservedTool, len(server.Listed.Tools))}
	subjects := o.choose(observation.Tools)

	err := o.explore(ctx, subjects)
	if err != nil && o.calls == 0 {
		return &manifest.Observation{Skipped: didNotStart}, err
	}
	routine := routineEndpoints(subjects, o.atStart)
	markRoutine(subjects, routine)
	if err == nil {
		err = o.repeat(ctx, subjects)
		markRoutine(subjects, routine)
	}
	observation.Placeholders = slices.Sorted(maps.Keys(o.placeholders))
	observation.Milliseconds = time.Since(started).Milliseconds()
	return observation, cmp.Or(ctx.Err(), err)
}

// CutShort reports whether a tool was skipped because time ran out. That can be due to a busy
// machine, so another try may see more.
func CutShort(observation *manifest.Observation) bool {
	return slices.ContainsFunc(observation.Tools, func(tool manifest.ObservedTool) bool { return tool.Skipped == outOfTime })
}

// choose fills in a record for every tool, and returns the tools to call, in the order to call
// them.
func (o *observer) choose(records []manifest.ObservedTool) []*subject {
	uses := map[string]int{}
	for _, tool := range o.Listed.Tools {
		uses[tool.Name]++
	}
	var first, rest []*subject
	for i, tool := range o.Listed.Tools {
		record := &records[i]
		record.Name = tool.Name
		switch {
		case len(o.Only) > 0 && !slices.Contains(o.Only, tool.Name):
			record.Skipped = notAskedFor
		case len(o.Only) == 0 && !lowersRisk(tool):
			record.Skipped = lowersNoRisk
		case uses[tool.Name] > 1 || tool.Name == "":
			record.Skipped = sharesName
		case slices.Contains(o.First, tool.Name):
			first = append(first, &subject{tool: tool, record: record})
		default:
			rest = append(rest, &subject{tool: tool, record: record})
		}
	}
	slices.SortStableFunc(first, func(a, b *subject) int {
		return slices.Index(o.First, a.tool.Name) - slices.Index(o.First, b.tool.Name)
	})
	return append(first, rest...)
}

func lowersRisk(tool manifest.Tool) bool {
	hints := tool.Hints.Effective()
	return !hints.Destructive || !hints.OpenWorld
}

func (o *observer) explore(ctx context.Context, subjects []*subject) (err error) {
	deadline := time.Now().Add(o.Limits.Server)
	for _, s := range subjects {
		switch {
		case err != nil:
		case time.Now().After(deadline):
			s.record.Skipped = outOfTime
		case o.calls >= o.Limits.Calls:
			s.record.Skipped = outOfCalls
		default:
			err = o.exploreTool(ctx, s)
		}
		if err != nil && len(s.record.Calls) == 0 {
			s.record.Skipped = didNotStart
		}
	}
	return err
}

// exploreTool calls one tool with each set of arguments in turn. It stops early if the tool
// hangs, keeps crashing or uses up its time.
func (o *observer) exploreTool(ctx context.Context, s *subject) error {
	if err := o.ensureSession(ctx); err != nil {
		return err
	}
	deadline, crashes, answered := time.Now().Add(o.Limits.Tool), 0, false
	for _, template := range arguments.For(s.tool, o.Examples[s.tool.Name]) {
		call, err := o.call(ctx, s.tool.Name, template)
		// Once a tool has answered, it needs no more variables, and a made-up one could only
		// break it.
		for err == nil && !answered && o.supplyPlaceholders(ctx, call) {
			deadline = time.Now().Add(o.Limits.Tool)
			call, err = o.call(ctx, s.tool.Name, template)
		}
		if err != nil {
			return err
		}
		o.calls++
		answered = answered || call.Outcome == manifest.CallAnswered
		s.record.Calls, s.templates = append(s.record.Calls, call), append(s.templates, template)
		if call.Outcome == manifest.CallCrashed {
			crashes++
		}
		if call.Outcome == manifest.CallTimedOut || crashes == maxCrashesPerTool || time.Now().After(deadline) || o.calls >= o.Limits.Calls {
			break
		}
	}
	return nil
}

// repeat makes the calls that showed a possible side effect again, in a fresh process. It
// takes the tools in reverse order, so that an act which depended on an earlier tool's call
// does not recur. The tools in Options.First are still repeated before the others.
func (o *observer) repeat(ctx context.Context, subjects []*subject) error {
	o.endSession()
	deadline := time.Now().Add(o.Limits.Server / 3)
	firsts := max(slices.IndexFunc(subjects, func(s *subject) bool { return !slices.Contains(o.First, s.tool.Name) }), 0)
	for _, s := range slices.Backward(slices.Concat(subjects[firsts:], subjects[:firsts])) {
		for _, i := range worthRepeating(s.record.Calls) {
			if time.Now().After(deadline) {
				return errors.New("time ran out before every act was repeated, so proofs may be missing")
			}
			call, err := o.call(ctx, s.tool.Name, s.templates[i])
			if err != nil {
				return err
			}
			call.Repeats = i + 1
			s.record.Calls = append(s.record.Calls, call)
		}
	}
	return nil
}

// worthRepeating returns the indexes of the calls to repeat. For each kind of act that could
// count against a hint, that is the first call which showed it. A write in the working folder
// counts even if it cannot be traced to the arguments, but such a call comes last.
func worthRepeating(calls []manifest.Call) (indexes []int) {
	inconclusive := []string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost}
	seen := map[string]bool{}
	repeat := func(i int) {
		if !slices.Contains(indexes, i) && len(indexes) < maxRepeatsPerTool {
			indexes = append(indexes, i)
		}
	}
	for i, call := range calls {
		for _, act := range call.Acts {
			variety := fmt.Sprint(act.Kind, act.Method, strings.Contains(act.Path, call.Token))
			if !act.Own || act.Routine || seen[variety] || act.Kind == manifest.HTTPRequest && slices.Contains(inconclusive, act.Method) {
				continue
			}
			seen[variety] = true
			repeat(i)
		}
	}
	if i := slices.IndexFunc(calls, func(call manifest.Call) bool { return slices.ContainsFunc(call.Acts, writesInFolder) }); i >= 0 {
		repeat(i)
	}
	return indexes
}

// writesInFolder reports whether an act wrote a file that the arguments did not name, other
// than a cache or a log.
func writesInFolder(act manifest.Act) bool {
	written := act.Kind == manifest.FileCreated || act.Kind == manifest.FileEdited
	return written && !act.Own && !act.Routine && !slices.ContainsFunc(strings.Split(act.Path, "/"), incidental)
}

func tracedToCall(call manifest.Call) bool {
	return slices.ContainsFunc(call.Acts, func(act manifest.Act) bool { return act.Own })
}

// call makes one call. If the server crashes or hangs without a traceable act, and other tools
// have been called in the same process, the call is made again in a fresh process, because
// those tools may have been the cause.
func (o *observer) call(ctx context.Context, tool string, template arguments.Template) (manifest.Call, error) {
	for {
		if err := o.ensureSession(ctx); err != nil {
			return manifest.Call{}, err
		}
		usedByOthers := o.session.lastTool != "" && o.session.lastTool != tool
		call, intact := o.session.call(ctx, tool, template)
		if !intact {
			o.endSession()
		}
		brokeDown := call.Outcome == manifest.CallCrashed || call.Outcome == manifest.CallTimedOut
		if !brokeDown || !usedByOthers || tracedToCall(call) {
			return call, ctx.Err()
		}
	}
}

func (o *observer) ensureSession(ctx context.Context) (err error) {
	if o.session != nil {
		return ctx.Err()
	}
	if o.session, err = o.startSession(ctx); err != nil {
		return err
	}
	acts, _ := o.session.recorder.take()
	for _, act := range acts {
		o.atStart[endpoint(act)] = true
	}
	return o.prepare(ctx)
}

// prepare runs the examples that set up a fresh process. These calls are not recorded.
func (o *observer) prepare(ctx context.Context) error {
	for _, tool := range o.Listed.Tools {
		examples := o.Examples[tool.Name]
		if len(examples) == 0 || lowersRisk(tool) {
			continue
		}
		for _, template := range arguments.For(tool, examples)[:len(examples)] {
			if call, intact := o.session.call(ctx, tool.Name, template); !intact {
				return fmt.Errorf("%s: the example for %s %s", didNotStart, tool.Name, call.Outcome)
			}
		}
	}
	o.session.lastTool = ""
	return nil
}

func (o *observer) endSession() {
	if o.session != nil {
		o.session.close()
		o.session = nil
	}
}
