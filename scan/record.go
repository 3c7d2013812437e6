package scan

import (
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// The phases before protocol.PhaseConnect.
const (
	phaseConfig  = "config"
	phaseInstall = "install"
	phaseLaunch  = "launch"
	phaseList    = protocol.PhaseList
)

const (
	storedStderr = 4 << 10
	longestError = 400
	longestName  = 200
	// Instructions are read to a megabyte, so this cut comes after masking.
	longestInstructions = 256 << 10
	// A server that is too large keeps this much of its tools, to show what they were like.
	sampleBytes = 16 << 10
)

const quirkMaskedName = "masked-name"

// outcome is all that is known of a server once it is gone.
type outcome struct {
	*protocol.Listing
	scrub     *scrub.Scrubber
	isolation manifest.Isolation
	// stderr and stdout are the scrubbed ends of a launched server's output.
	stderr, stdout string
	// added is what this launch was given, and refusedPlaceholders what later ones got to no avail.
	added               additions
	refusedPlaceholders []string
	// growth holds a sentence for each launch that changed the length of the list.
	growth []string
	// signIsFalse says that what the server said of a short list proved not to be about it.
	signIsFalse bool
	// ended is when a launched server's listing was complete, ahead of its shutdown.
	ended time.Time
	took  time.Duration
}

// placeholders names the variables that the scanner supplied, sorted.
func (o *outcome) placeholders() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.added.variables, o.refusedPlaceholders))))
}

// said is the server's error reply, if it gave one, and all that it printed or logged.
func (o *outcome) said() string {
	said := o.stdout + "\n" + diagnose.Plain(o.Log, o.scrub) + o.stderr
	if reply, ok := errors.AsType[*protocol.ReplyError](o.Err); ok {
		said += "\n" + diagnose.Plain(reply.Message+"\n"+reply.Data, o.scrub)
	}
	return said
}

// scrubber masks the entry's secrets and settings, and replaces each old string of the old, new pairs.
func (j *job) scrubber(pairs ...string) *scrub.Scrubber {
	s := scrub.New(j.Secrets, pairs...)
	s.AddSettings(j.Settings...)
	return s
}

func (j *job) outcomeOf(phase string, err error) *outcome {
	return &outcome{Listing: &protocol.Listing{Phase: phase, Err: err}, scrub: j.scrubber()}
}

// failed is the capture of a job that never reached its server.
func (j *job) failed(phase string, err error) *manifest.Manifest {
	return j.record(j.outcomeOf(phase, err))
}

// blank holds what the corpus says of the job.
func (j *job) blank() *manifest.Manifest {
	m := &manifest.Manifest{
		Server: j.Name, Version: j.resolved, Tags: slices.Clone(j.Tags), CapturedAt: time.Now().UTC().Truncate(time.Second),
		Origin: manifest.Origin{
			Kind: string(j.Kind), Package: j.Package, Requested: j.requested,
			Command: slices.Clone(j.Shown.Command), URL: j.Shown.URL, Credentials: j.hasCredentials(),
		},
	}
	exact := j.requested != "" && j.requested[0] >= '0' && j.requested[0] <= '9'
	if m.Version == "" && exact {
		m.Version = j.requested
	}
	return m
}

func (j *job) hasCredentials() bool {
	settings := url.Values{}
	if parsed, err := url.Parse(strings.ReplaceAll(j.URL, portMarker, "0")); err == nil {
		if parsed.User != nil {
			return true
		}
		settings = parsed.Query()
	}
	for _, given := range []map[string]string{j.Env, j.Headers} {
		for name, value := range given {
			settings.Set(name, value)
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(settings)), func(name string) bool {
		value := settings.Get(name)
		return text.SecretName(name) && value != "" && !text.Placeholder(value)
	})
}

// record is the one way from a server's text into a capture, and masks all of it.
func (j *job) record(o *outcome) *manifest.Manifest {
	m := j.blank()
	m.Status, m.Isolation, m.Origin.Transport = manifest.OK, o.isolation, o.Transport
	m.Timings = manifest.Timings{Connect: o.Connect.Milliseconds(), List: o.List.Milliseconds(), Total: o.took.Milliseconds()}
	m.Settings = j.settings()
	m.AddQuirks(o.Quirks...)
	if m.Placeholders = o.placeholders(); len(m.Placeholders) > 0 {
		m.AddQuirks("placeholders")
	}
	if m.AddedArgs = o.added.arguments(); len(m.AddedArgs) > 0 {
		m.AddQuirks("added-arguments")
	}
	clean := func(s string, limit int) string {
		return text.Clip(strings.ToValidUTF8(o.scrub.Published(s), "\ufffd"), limit)
	}
	m.Info = manifest.Info{
		Name: clean(o.Info.Name, longestName), Title: clean(o.Info.Title, longestName), Version: clean(o.Info.Version, longestName),
		Instructions: clean(o.Info.Instructions, longestInstructions), Protocol: clean(o.Info.Protocol, longestName), Probe: o.Info.Probe,
		Capabilities: manifest.JSON(strings.ToValidUTF8(o.scrub.JSON(string(o.Info.Capabilities)), "\ufffd")),
	}
	if !isPackage(j.Entry) {
		m.Version = text.Line(m.Info.Version)
	}

	_, tooLarge := errors.AsType[*protocol.LimitError](o.Err)
	m.Tools = j.cleanTools(o, tooLarge)
	if slices.ContainsFunc(m.Tools, func(t manifest.Tool) bool { return t.NameMasked() }) {
		m.AddQuirks(quirkMaskedName)
	}
	if o.Err == nil {
		m.CorpusLines = j.corpusLines(o.added)
		m.MarkIfPartial(o.partialReasons()...)
		return m
	}
	f := j.classify(o)
	m.Status, m.Reason, m.Phase, m.NextStep = f.status, f.reason, o.Phase, f.nextStep
	m.Error, m.Challenge = o.sentence(f.cause), o.sentence(f.challenge)
	if len(m.AddedArgs) > 0 {
		m.Error = o.sentence("with the arguments " + strings.Join(m.AddedArgs, " ") + " added, " + f.cause)
	}
	if said := o.sentence(f.said); said != "" {
		m.Error += ": " + said
	}
	m.Stderr = text.Visible(strings.Clone(diagnose.End(o.stderr, storedStderr)))
	return m
}

// sentence makes a server's text fit for one line of a report.
func (o *outcome) sentence(s string) string {
	return text.Clip(text.Line(diagnose.Plain(s, o.scrub)), longestError)
}

// localNames pairs a command's folder with what its tools say in its place.
// Tools are published, and compared between checkouts; errors keep the real path.
func localNames(cwd string) (pairs []string) {
	resolved, _ := filepath.EvalSymlinks(cwd)
	for _, dir := range []string{resolved, cwd} {
		// A folder such as /app is the start of too many other words, and tells nothing.
		if parent := filepath.Dir(dir); filepath.IsAbs(dir) && parent != filepath.Dir(parent) {
			pairs = append(pairs, dir, "/cwd")
		}
	}
	return pairs
}

// cleanTools masks the tools. A sample is copied, to let go of the pages behind it.
func (j *job) cleanTools(o *outcome, sampleOnly bool) (tools []manifest.Tool) {
	room, local := sampleBytes, scrub.New(nil, localNames(j.Cwd)...)
	for _, tool := range o.Tools {
		if room -= len(tool.Raw); sampleOnly && room < 0 {
			break
		}
		raw := strings.ToValidUTF8(local.JSON(o.scrub.JSON(string(tool.Raw))), "\ufffd")
		if raw == string(tool.Raw) && !sampleOnly {
			tools = append(tools, tool)
			continue
		}
		reparsed, _ := manifest.ParseTools("["+raw+"]", j.limits().Depth)
		tools = append(tools, reparsed...)
	}
	return tools
}
