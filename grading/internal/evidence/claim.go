// Package evidence defines the claims that each source of evidence makes about a
// tool, and the one function that weighs those claims against each other.
package evidence

import "slices"

// Effect is what a tool does to the world, in its most harmful mode. Effects
// are ordered by harm.
type Effect uint8

// The effects.
const (
	UnknownEffect Effect = iota
	Read
	Additive
	Modify
	Send
	Destructive
	Execute
)

var effectNames = [...]string{"unknown", "read", "additive", "modify", "send", "destructive", "execute"}

// String is the effect's name in reports.
func (e Effect) String() string { return effectNames[e] }

// ParseEffect gives UnknownEffect for a name that no effect has.
func ParseEffect(name string) Effect { return Effect(max(0, slices.Index(effectNames[:], name))) }

// Writes reports whether anything changes.
func (e Effect) Writes() bool { return e > Read }

// Destroys reports whether something can be lost. A tool that runs the caller's
// code counts, since that code can delete anything.
func (e Effect) Destroys() bool { return e >= Destructive }

// Reach is how far a tool can go.
type Reach uint8

// The reaches, nearest first.
const (
	UnknownReach Reach = iota
	Closed
	Service
	Open
)

var reachNames = [...]string{"unknown", "closed", "service", "open"}

// String is the reach's name in reports.
func (r Reach) String() string { return reachNames[r] }

// ParseReach gives UnknownReach for a name that no reach has.
func ParseReach(name string) Reach { return Reach(max(0, slices.Index(reachNames[:], name))) }

// Strength is how much weight a claim bears. Its zero value is none.
type Strength uint8

const (
	// Weak is enough to call a hint false only together with a strong claim from another
	// source.
	Weak Strength = iota + 1
	// Fair makes a hint suspect by itself, and is enough to call it false if another source
	// agrees.
	Fair
	// Strong is as sure as the source can be.
	Strong
)

// String is the strength as reports give it, as a confidence.
func (s Strength) String() string { return [...]string{"low", "low", "medium", "high"}[s] }

// Firm reports whether a confidence, spelt as in a report, is medium or high.
func Firm(confidence string) bool {
	return confidence == Fair.String() || confidence == Strong.String()
}

// Source is a way of reading a tool.
type Source uint8

// The sources, in the order that reports list them.
const (
	Rules Source = iota
	Model
	Opinion
	Code
	Observed
	Publisher
	sourceCount
)

// String is the source's name in a finding's basis.
func (s Source) String() string {
	return [...]string{"rules", "model", "opinion", "code", "observed", "publisher"}[s]
}

// SeesImplementation reports whether the source looks past the tool's text, and so can differ
// between two servers that list the very same tool.
func (s Source) SeesImplementation() bool { return s == Code || s == Observed }

// Quote is a place in a tool and the words there. Its zero value is no place.
type Quote struct {
	// Where is one of the places listed below. Path is set if the words are in a parameter.
	Where, Path, Text string
}

// The places that a quote can come from.
const (
	InName        = "name"
	InDescription = "description"
	InSchema      = "inputSchema"
	InSiblings    = "siblings"
	// InText is anywhere in the tool.
	InText   = "text"
	InCode   = "code"
	InCall   = "call"
	InCorpus = "corpus"
)

// Found reports whether the quote has a place.
func (q Quote) Found() bool { return q.Where != "" }

// Or returns q if it was found, and otherwise other.
func (q Quote) Or(other Quote) Quote {
	if q.Found() {
		return q
	}
	return other
}

// Claim is one thing that one source says of a tool. It has an effect, a reach
// or both. A source can make several, such as "surely writes" and "may delete".
type Claim struct {
	Source   Source
	Effect   Effect
	Reach    Reach
	Strength Strength
	// Qualified marks the opinion of a language model that has passed mcpsurvey's accuracy
	// exam. Sure marks such an opinion if the model was sure of it.
	Qualified, Sure bool
	// Quote holds the words that the claim rests on. Rule is the id of the rule that
	// made the claim, if a rule did, and Note explains what the words show.
	Quote
	Rule, Note string
}
