// Package record is the last stage of a scan. It turns what the earlier stages
// learned into a capture, masks secrets, and puts each failure into words.
package record

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	maxStderrBytes = 4 << 10
	// MaxErrorLength bounds each part of a capture's error.
	MaxErrorLength = 400
	maxNameLength  = 200
	// Instructions are read up to a megabyte, so they are masked before they are cut to this
	// length.
	maxInstructionsLength = 256 << 10
	// A server that is too large keeps sampleBytes of its tools, to show what they were like.
	sampleBytes = 16 << 10
)

// QuirkMaskedName marks a capture in which a tool's name contained a credential.
const QuirkMaskedName = "masked-name"

// Failed returns the capture of a job that never reached its server.
func Failed(j *resolve.Job, phase string, err error) *manifest.Manifest {
	return Outcome(j, list.Failed(j, phase, err))
}

// Outcome returns the capture of a server that was tried only as its entry describes.
func Outcome(j *resolve.Job, o *list.Outcome) *manifest.Manifest {
	return Trial(j, &remedy.Trial{Outcome: o})
}

// Blank returns a capture that holds only what the corpus says of the job.
func Blank(j *resolve.Job) *manifest.Manifest {
	m := &manifest.Manifest{
		Server: j.Name, Version: j.Version, Tags: slices.Clone(j.Tags), CapturedAt: time.Now().UTC().Truncate(time.Second),
		Origin: manifest.Origin{
			Kind: string(j.Kind), Package: j.Package, Vendor: j.Vendor, Requested: j.Requested,
			Command: slices.Clone(j.Shown.Command), URL: j.Shown.URL, Credentials: hasCredentials(j),
		},
	}
	if number := strings.TrimPrefix(j.Requested, "v"); m.Version == "" && number != "" && number[0] >= '0' && number[0] <= '9' {
		m.Version = j.Requested
	}
	return m
}

func hasCredentials(j *resolve.Job) bool {
	settings := url.Values{}
	if parsed, err := url.Parse(strings.ReplaceAll(j.URL, start.PortMarker, "0")); err == nil {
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

// Trial returns the capture of one attempt to start and list a server. It is the only way from
// a server's text into a capture, and it masks all of that text.
func Trial(j *resolve.Job, t *remedy.Trial) *manifest.Manifest {
	sentence := func(s string) string { return text.Clip(text.Line(diagnose.Plain(s, t.Scrub)), MaxErrorLength) }
	m := Blank(j)
	m.Status, m.Isolation, m.Settings, m.Info = manifest.OK, t.Isolation, settings(j), maskedInfo(t.Outcome)
	m.Origin.Transport, m.Origin.Credentials = t.Transport, m.Origin.Credentials || t.SignedIn
	m.Timings = manifest.Timings{Connect: t.Connect.Milliseconds(), List: t.List.Milliseconds(), Total: t.Took.Milliseconds()}
	if !j.Kind.IsPackage() {
		m.Version = text.Line(m.Info.Version)
	}
	m.AddQuirks(slices.Concat(t.Quirks, t.Remedies)...)
	m.Placeholders, m.AddedArgs = t.Placeholders(), t.Changes.Arguments()
	if pkg := t.Plan.Package; pkg != nil {
		m.Origin.TreeHash, m.Release, m.Installed = pkg.TreeHash, pkg.Metadata, pkg.Installed
		m.VersionNote, m.FreshInstallError = sentence(pkg.Note), sentence(t.FreshInstallFailure)
		if pkg.Built {
			m.AddQuirks(manifest.BuiltInSandbox)
		}
		m.Placeholders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Placeholders, pkg.Placeholders))))
	}
	if len(m.Placeholders) > 0 {
		m.AddQuirks(remedy.QuirkPlaceholders)
	}
	m.Tools = maskedTools(j, t.Outcome)
	if slices.ContainsFunc(m.Tools, func(tool manifest.Tool) bool { return tool.NameMasked() }) {
		m.AddQuirks(QuirkMaskedName)
	}
	if t.Err == nil {
		m.CorpusLines = corpusLines(j, t)
		m.MarkIfPartial(t.ShortListSigns()...)
		return m
	}

	f := classify(j, t)
	if len(m.AddedArgs) > 0 {
		f.cause = "with the arguments " + strings.Join(m.AddedArgs, " ") + " added, " + f.cause
	}
	m.Status, m.Reason, m.Phase, m.NextStep = f.status, f.reason, t.Phase, f.nextStep
	m.Error, m.Challenge = sentence(f.cause), sentence(f.challenge)
	if said := sentence(f.said); said != "" {
		m.Error += ": " + said
	}
	m.Stderr = text.Visible(strings.Clone(diagnose.End(t.Stderr, maxStderrBytes)))
	return m
}

func maskedInfo(o *list.Outcome) manifest.Info {
	clean := func(s string, limit int) string {
		return text.Clip(strings.ToValidUTF8(o.Scrub.Published(s), "\ufffd"), limit)
	}
	return manifest.Info{
		Name: clean(o.Info.Name, maxNameLength), Title: clean(o.Info.Title, maxNameLength), Version: clean(o.Info.Version, maxNameLength),
		Instructions: clean(o.Info.Instructions, maxInstructionsLength), Protocol: clean(o.Info.Protocol, maxNameLength), Probe: o.Info.Probe,
		Capabilities: manifest.JSON(strings.ToValidUTF8(o.Scrub.JSON(string(o.Info.Capabilities)), "\ufffd")),
	}
}

// maskedTools returns the tools without secrets. Of a server that sent too much it
// keeps a sample, which it copies so that the large pages can be freed.
func maskedTools(j *resolve.Job, o *list.Outcome) (tools []manifest.Tool) {
	_, sampleOnly := errors.AsType[*protocol.LimitError](o.Err)
	room, local := sampleBytes, scrub.New(nil, start.CwdNames(j.Cwd)...)
	for _, tool := range o.Tools {
		if room -= len(tool.Raw); sampleOnly && room < 0 {
			break
		}
		raw := strings.ToValidUTF8(local.JSON(o.Scrub.JSON(string(tool.Raw))), "\ufffd")
		if raw == string(tool.Raw) && !sampleOnly {
			tools = append(tools, tool)
			continue
		}
		reparsed, _ := manifest.ParseTools("["+raw+"]", j.Limits.Depth)
		tools = append(tools, reparsed...)
	}
	return tools
}

// corpusLines returns the TOML lines that add to the entry what the scanner had to change to start
// the server. The corpus has no keys for the fake network, for files or for other ways to install.
func corpusLines(j *resolve.Job, t *remedy.Trial) (lines []string) {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s) // A string always encodes, and the result is valid TOML too.
		return string(quoted)
	}
	c := t.Changes
	if len(c.Files) > 0 {
		return nil
	}
	if c.Install.Bin != "" {
		lines = append(lines, "bin = "+quote(c.Install.Bin))
	}
	if c.Install.Python != "" {
		lines = append(lines, "python = "+strconv.Quote(c.Install.Python))
	}
	if len(c.Arguments())+len(c.Edited) > 0 {
		var args []string
		for _, arg := range c.AllArguments(j.Shown.Command[max(0, len(j.Shown.Command)-len(j.Args)):]) {
			args = append(args, quote(arg))
		}
		lines = append(lines, "args = ["+strings.Join(args, ", ")+"]")
	}
	var pairs []string
	for _, name := range c.Variables() {
		pairs = append(pairs, name+" = "+quote(c.Env[name]))
	}
	if len(pairs) > 0 {
		lines = append(lines, "env = { "+strings.Join(pairs, ", ")+" }")
	}
	if t.LoggedURL != "" {
		lines = append(lines, "url = "+quote(t.LoggedURL))
	}
	return lines
}
