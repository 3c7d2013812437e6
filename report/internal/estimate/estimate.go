// Package estimate turns a survey's counts into shares with 95% intervals. Servers
// are not independent: one vendor publishes many, and many vendors copy one template.
// Every interval allows for both. The method is in docs/estimates.md.
package estimate

import (
	"maps"
	"slices"
)

// Measure names what a share is of.
type Measure string

// The measures. Each of the first four is a share of the servers that passed the step before.
const (
	Runnable Measure = "runnable"
	Captured Measure = "captured"
	Hinted   Measure = "hinted"
	Graded   Measure = "graded"

	FalseHint    Measure = "false-hint"
	MissingHint  Measure = "missing-hint"
	ReadOnly     Measure = "read-only"
	FullCoverage Measure = "full-coverage"
	OpenAI       Measure = "openai-directory"
	Anthropic    Measure = "anthropic-directory"

	// These two come from the publisher's decisions on a random sample of tools.
	AccusationStands   Measure = "accusation-stands"
	FalseHintCorrected Measure = "false-hint-corrected"
)

// Measures lists the measures that are counted for every survey, in the order in which they are shown.
func Measures() []Measure {
	return []Measure{Runnable, Captured, Hinted, Graded, FalseHint, MissingHint, ReadOnly, FullCoverage, OpenAI, Anthropic}
}

// Unit is what a share counts. A family or a vendor counts if any of its servers does.
type Unit string

// The units.
const (
	Tool   Unit = "tool"
	Server Unit = "server"
	Family Unit = "family"
	Vendor Unit = "vendor"
)

// Units lists the units from the smallest.
func Units() []Unit { return []Unit{Tool, Server, Family, Vendor} }

// All is the group that holds every server.
const All = "all"

// Share is one figure. Estimate, Low and High run from 0 to 1, and Total is never 0.
type Share struct {
	Measure Measure `json:"measure"`
	Unit    Unit    `json:"unit"`
	// Group is All, or a label such as kind=pypi. It comes from captures, so it is untrusted
	// text.
	Group    string  `json:"group"`
	Count    int     `json:"count"`
	Total    int     `json:"total"`
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Funnel counts the servers that are left at each step from being listed to being graded.
type Funnel struct {
	Listed int `json:"listed"`
	// Runnable leaves out the entries that no scanner on this platform could list.
	Runnable int `json:"runnable"`
	Captured int `json:"captured"`
	Hinted   int `json:"hinted"`
	Graded   int `json:"graded"`
}

// Figures are all the estimates of one survey, over the newest version of each server.
type Figures struct {
	Funnel Funnel
	// Groups has All first, and then the groups by package kind, by SDK and by release
	// quarter.
	Groups []string
	// Checked holds the shares that rest on the publisher's random sample. It is
	// empty if there are no decisions on one.
	Checked []Share
	// Families gives the family of each version in the survey's order, and is empty
	// for a version that lists no tools.
	Families []string

	counted map[string][]Share
	// clusters is keyed by server name.
	clusters map[string]cluster
}

// Shares returns every figure, group by group.
func (f *Figures) Shares() []Share {
	shares := []Share{}
	for _, group := range f.Groups {
		shares = append(shares, f.in(group)...)
	}
	return shares
}

func (f *Figures) in(group string) []Share {
	if group == All {
		return slices.Concat(f.counted[All], f.Checked)
	}
	return f.counted[group]
}

// Find returns one figure. There is none if it would be a share of nothing.
func (f *Figures) Find(measure Measure, unit Unit, group string) (Share, bool) {
	for _, share := range f.in(group) {
		if share.Measure == measure && share.Unit == unit {
			return share, true
		}
	}
	return Share{}, false
}

// Figures works out the estimates for the servers that have been added.
// No server may be added afterwards.
func (c *Census) Figures() *Figures {
	// The index of tool lists is the largest part of a census, and the reports are still to be written.
	c.families = families{}
	return c.figures(Measures())
}

func (c *Census) figures(measures []Measure) *Figures {
	f := &Figures{Families: c.familyOfVersion, Checked: c.checked(), counted: map[string][]Share{}, clusters: map[string]cluster{}}
	everyone := make([]*member, len(c.members))
	for i := range c.members {
		m := &c.members[i]
		everyone[i], f.clusters[m.name] = m, m.cluster
	}
	f.addGroup(All, everyone, measures)
	for i, breakdown := range [...]string{"kind", "sdk", "quarter"} {
		groups := map[string][]*member{}
		for _, m := range everyone {
			groups[m.groups[i]] = append(groups[m.groups[i]], m)
		}
		if len(groups[unknown]) == len(everyone) {
			continue
		}
		for _, value := range slices.Sorted(maps.Keys(groups)) {
			f.addGroup(breakdown+"="+value, groups[value], measures)
		}
	}
	left := func(step Measure) int {
		share, _ := f.Find(step, Server, All)
		return share.Count
	}
	f.Funnel = Funnel{len(everyone), left(Runnable), left(Captured), left(Hinted), left(Graded)}
	return f
}

func (f *Figures) addGroup(group string, members []*member, measures []Measure) {
	f.Groups = append(f.Groups, group)
	clusters, observed := newClustering(), make([]observation, 0, len(members))
	for _, measure := range measures {
		for _, unit := range Units() {
			if observed = observe(observed[:0], members, measure, unit); len(observed) > 0 {
				share := clusters.shareOf(observed)
				share.Measure, share.Unit, share.Group = measure, unit, group
				f.counted[group] = append(f.counted[group], share)
			}
		}
	}
}

// observe appends an observation for each server, family or vendor in a measure's denominator.
func observe(observed []observation, members []*member, measure Measure, unit Unit) []observation {
	// A server has no family until it has been captured.
	if unit == Family && (measure == Runnable || measure == Captured) {
		return observed
	}
	places := map[int32]int{}
	for _, m := range members {
		count, total := m.tally(measure, unit)
		if total == 0 {
			continue
		}
		if unit == Family || unit == Vendor {
			id := m.vendor
			if unit == Family {
				id = m.family
			}
			if place, seen := places[id]; seen {
				observed[place].count = max(observed[place].count, count)
				continue
			}
			places[id] = len(observed)
		}
		observed = append(observed, observation{m.cluster, count, total})
	}
	return observed
}
