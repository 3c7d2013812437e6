package grants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// The checks in this file compare the repository with its earlier state.

func (a *auditor) serverAdded() (found []finding) {
	for _, s := range a.now.enabled {
		if a.was.server(s.Host, s.Name, s.File) == nil {
			found = append(found, aboutServer(s).says(quote(s.Name)+" is newly enabled: "+launch(s)+"."))
		}
	}
	return found
}

func launch(s *facts.Server) string {
	return quote(strings.TrimSpace(strings.Join(s.Command, " ") + " " + s.URL))
}

func (a *auditor) serverChanged() (found []finding) {
	for _, now := range a.now.enabled {
		if changes := serverChanges(cmp.Or(a.was.server(now.Host, now.Name, now.File), now), now); len(changes) > 0 {
			found = append(found, aboutServer(now).says(quote(now.Name)+" "+strings.Join(changes, ", and ")+"."))
		}
	}
	return found
}

func serverChanges(was, now *facts.Server) (changes []string) {
	if !slices.Equal(was.Command, now.Command) || was.URL != now.URL {
		changes = append(changes, "went from "+launch(was)+" to "+launch(now))
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was.Settings)), maps.Keys(now.Settings))
	slices.Sort(keys)
	keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return was.Settings[key] == now.Settings[key] })
	if len(keys) > 0 {
		changes = append(changes, "differs in "+text.List(keys, maxListed))
	}
	return changes
}

func (a *auditor) hookChanged() (found []finding) {
	report := func(h facts.Hook, what string) {
		name := h.Event + " hook"
		if h.Matcher != "" {
			name += " on " + quote(h.Matcher)
		}
		found = append(found, aboutPlace(h.Place, h.Host, name+h.Digest).says("The "+name+" "+what+"."))
	}
	gone := hooksNotIn(a.was.Hooks, a.now.Hooks)
	for _, now := range hooksNotIn(a.now.Hooks, a.was.Hooks) {
		at := slices.IndexFunc(gone, func(h facts.Hook) bool { return trigger(h) == trigger(now) })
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
	return found
}

func trigger(h facts.Hook) string { return string(h.Host) + "\x00" + h.Event + "\x00" + h.Matcher }

func hooksNotIn(hooks, others []facts.Hook) []facts.Hook {
	present := map[string]bool{}
	for _, h := range others {
		present[h.Digest+trigger(h)] = true
	}
	return slices.DeleteFunc(slices.Clone(hooks), func(h facts.Hook) bool { return present[h.Digest+trigger(h)] })
}

func (a *auditor) workflowWriteAdded() (found []finding) {
	for _, now := range a.now.Jobs {
		was, about := counterpart(now, a.was.Jobs), aboutJob(now)
		wasLimited := was.From != "" && was.From != "repository" && !slices.Contains(was.Writes, writeAll)
		if extra := extraWrites(now, was); len(extra) > 0 {
			about.detail += text.List(extra, maxListed)
			found = append(found, about.says("The token of "+holder(now)+" can now write to "+scopes(extra)+"."))
		} else if now.From == "repository" && wasLimited {
			found = append(found, about.says("The token of "+holder(now)+" is no longer limited, and gets the repository's default, which may be to write."))
		}
	}
	return found
}

func aboutJob(job facts.Job) finding { return aboutPlace(job.Place, "", holder(job)) }

func holder(job facts.Job) string {
	if job.From == "workflow" {
		return "the workflow"
	}
	return "job " + quote(job.Name)
}

func scopes(writes []string) string {
	return strings.Replace(text.List(writes, maxListed), writeAll, "every scope", 1)
}

// counterpart returns the job in others that has the same file and name. If there is none, it
// returns a job of that workflow that sets no permissions of its own, which shows what a new
// job would have inherited.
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

func (a *auditor) unreadChanged() (found []finding) {
	type identity struct{ file, key string }
	digests := func(all []facts.Unread) map[identity]string {
		byKey := map[identity]string{}
		for _, u := range all {
			byKey[identity{u.File, u.Key}] += u.Digest
		}
		return byKey
	}
	was, now := digests(a.was.Unread), digests(a.now.Unread)
	for _, u := range slices.Concat(a.now.Unread, a.was.Unread) {
		id, what := identity{u.File, u.Key}, "was edited"
		if was[id] == "" {
			what = "is new"
		} else if now[id] == "" {
			what = "is gone"
		}
		if was[id] != now[id] {
			found = append(found, aboutUnread(u).says(nameUnread(u)+", which is unread, "+what+"."))
		}
	}
	return found
}

func (a *auditor) grantNarrowed(narrowedRules []finding) (found []finding) {
	for _, was := range a.was.enabled {
		if a.now.server(was.Host, was.Name, was.File) == nil {
			found = append(found, aboutServer(was).says(quote(was.Name)+" is no longer enabled."))
		}
	}
	found = append(found, narrowedRules...)
	for _, was := range a.was.Jobs {
		now := counterpart(was, a.now.Jobs)
		if lost := extraWrites(was, now); len(lost) > 0 && now.From != "repository" {
			found = append(found, aboutJob(was).says("The token of "+holder(was)+" can no longer write to "+scopes(lost)+"."))
		} else if was.From == "repository" && now.Name == was.Name && now.From != was.From && len(now.Writes) == 0 {
			found = append(found, aboutJob(now).says("The token of "+holder(now)+" can no longer write, whatever the repository's default."))
		}
	}
	// Grants in a file that cannot be read may still be there, so they are not reported as
	// removed.
	return slices.DeleteFunc(found, func(f finding) bool { return a.now.hasProblem(f.File) })
}
