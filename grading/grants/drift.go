package grants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const writeAll = "write-all"

func (j *judge) widened(rule string, s subject, message string) {
	s.drift = true
	j.report(rule, s, message)
}

// narrowed says nothing about a file that cannot be read, whose grants only seem to be gone.
func (j *judge) narrowed(s subject, message string) {
	if !slices.ContainsFunc(j.now.Problems, func(p facts.Problem) bool { return strings.HasPrefix(s.File, p.File) }) {
		j.report("grant-narrowed", s, message)
	}
}

// server finds an enabled server, in the given file if it is in several.
func (s *state) server(host facts.Host, name, file string) (found *facts.Server) {
	for _, server := range s.enabled {
		if server.Host == host && server.Name == name && (found == nil || server.File == file) {
			found = server
		}
	}
	return found
}

func (j *judge) serverDrift() {
	for _, now := range j.now.enabled {
		was := j.was.server(now.Host, now.Name, now.File)
		if was == nil {
			j.widened("server-added", ofServer(now), quote(now.Name)+" is newly enabled: "+launch(now)+".")
			continue
		}
		var changes []string
		if !slices.Equal(was.Command, now.Command) || was.URL != now.URL {
			changes = append(changes, "went from "+launch(was)+" to "+launch(now))
		}
		keys := slices.Concat(slices.Collect(maps.Keys(was.Settings)), slices.Collect(maps.Keys(now.Settings)))
		slices.Sort(keys)
		keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return was.Settings[key] == now.Settings[key] })
		if len(keys) > 0 {
			changes = append(changes, "differs in "+text.List(keys, mostListed))
		}
		if len(changes) > 0 {
			j.widened("server-changed", ofServer(now), quote(now.Name)+" "+strings.Join(changes, ", and ")+".")
		}
	}
	for _, was := range j.was.enabled {
		if j.now.server(was.Host, was.Name, was.File) == nil {
			j.narrowed(ofServer(was), quote(was.Name)+" is no longer enabled.")
		}
	}
}

func launch(s *facts.Server) string {
	return quote(strings.TrimSpace(strings.Join(s.Command, " ") + " " + s.URL))
}

// hookDrift counts a removal too: a hook may be what stood in a tool's way.
func (j *judge) hookDrift() {
	type trigger struct {
		host           facts.Host
		event, matcher string
	}
	type identity struct {
		trigger
		digest string
	}
	identify := func(h facts.Hook) identity { return identity{trigger{h.Host, h.Event, h.Matcher}, h.Digest} }
	missing := func(hooks, from []facts.Hook) []facts.Hook {
		present := map[identity]bool{}
		for _, h := range from {
			present[identify(h)] = true
		}
		return slices.DeleteFunc(slices.Clone(hooks), func(h facts.Hook) bool { return present[identify(h)] })
	}
	report := func(h facts.Hook, what string) {
		name := h.Event + " hook"
		if h.Matcher != "" {
			name += " on " + quote(h.Matcher)
		}
		j.widened("hook-changed", subject{Place: h.Place, host: h.Host, detail: name + h.Digest}, "The "+name+" "+what+".")
	}
	gone := missing(j.was.Hooks, j.now.Hooks)
	for _, now := range missing(j.now.Hooks, j.was.Hooks) {
		at := slices.IndexFunc(gone, func(h facts.Hook) bool { return identify(h).trigger == identify(now).trigger })
		switch {
		case at < 0:
			report(now, "is new: "+quote(now.Runs))
			continue
		case gone[at].Runs == now.Runs:
			report(now, "still runs "+quote(now.Runs)+", but that script or the hook's settings changed")
		default:
			report(now, "went from "+quote(gone[at].Runs)+" to "+quote(now.Runs))
		}
		gone = slices.Delete(gone, at, at+1)
	}
	for _, was := range gone {
		report(was, "is gone: "+quote(was.Runs))
	}
}

func ofJob(job facts.Job) subject { return subject{Place: job.Place, detail: holder(job)} }

func holder(job facts.Job) string {
	if job.From == "workflow" {
		return "the workflow"
	}
	return "job " + quote(job.Name)
}

// counterpart is the same job among others or, for a job that they lack, one
// that shows what the workflow gave its jobs.
func counterpart(job facts.Job, others []facts.Job) (found facts.Job) {
	for _, other := range others {
		switch {
		case other.File != job.File:
		case other.Name == job.Name:
			return other
		case other.From != "job":
			found = other
		}
	}
	return found
}

func extraWrites(job, other facts.Job) []string {
	return slices.DeleteFunc(slices.Clone(job.Writes), func(scope string) bool {
		return slices.Contains(other.Writes, scope) || slices.Contains(other.Writes, writeAll)
	})
}

func (j *judge) workflowDrift() {
	scopes := func(writes []string) string { return strings.Replace(text.List(writes, mostListed), writeAll, "every scope", 1) }
	for _, now := range j.now.Jobs {
		was := counterpart(now, j.was.Jobs)
		if extra := extraWrites(now, was); len(extra) > 0 {
			about := ofJob(now)
			about.detail += text.List(extra, mostListed)
			j.widened("workflow-write-added", about, "The token of "+holder(now)+" can now write to "+scopes(extra)+".")
		} else if now.From == "repository" && cmp.Or(was.From, now.From) != now.From && !slices.Contains(was.Writes, writeAll) {
			j.widened("workflow-write-added", ofJob(now), "The token of "+holder(now)+" is no longer limited, and gets the repository's default, which may be to write.")
		}
	}
	for _, was := range j.was.Jobs {
		now := counterpart(was, j.now.Jobs)
		if lost := extraWrites(was, now); len(lost) > 0 && now.From != "repository" {
			j.narrowed(ofJob(was), "The token of "+holder(was)+" can no longer write to "+scopes(lost)+".")
		} else if was.From == "repository" && now.Name == was.Name && now.From != was.From && len(now.Writes) == 0 {
			j.narrowed(ofJob(now), "The token of "+holder(now)+" can no longer write, whatever the repository's default.")
		}
	}
}
