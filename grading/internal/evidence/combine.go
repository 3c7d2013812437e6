package evidence

// Level is how far the claims go to show that a tool has a risk.
type Level uint8

const (
	// Unsuspected is not proof of innocence: see Conclusion.Reads for that.
	Unsuspected Level = iota
	// Suspected is enough for a lead.
	Suspected
	// Shown is enough to accuse.
	Shown
	// Plain is beyond reasonable dispute.
	Plain
)

// Risk is something that a hint can deny.
type Risk uint8

// The risks that readOnlyHint: true, destructiveHint: false and openWorldHint: false deny.
const (
	Writes Risk = iota
	Destroys
	ReachesOut
)

// Supports reports whether the claim says that the tool has the risk.
func (c *Claim) Supports(risk Risk) bool {
	return [...]bool{Writes: c.Effect.Writes(), Destroys: c.Effect.Destroys(), ReachesOut: c.Reach == Open}[risk]
}

// Opposes reports whether the claim speaks to the risk and does not support it.
func (c *Claim) Opposes(risk Risk) bool {
	speaks := risk == ReachesOut && c.Reach != UnknownReach || risk != ReachesOut && c.Effect != UnknownEffect
	return speaks && !c.Supports(risk)
}

// Conclusion is what the claims about one tool come to. Accusing, vouching and
// admitting each have a threshold of their own, as their mistakes cost differently.
type Conclusion struct {
	// Risks, indexed by Risk, decide leads and accusations.
	Risks [3]Level
	// Reads is enough to vouch for a read-only claim.
	Reads bool
	// These are enough to admit a reader unasked, or to question a cautious hint.
	PlainlyReads, PlainlyAdds, PlainlyClosed bool

	// Effect and Reach are the best reading. With Weak confidence they are a guess.
	Effect                            Effect
	Reach                             Reach
	EffectConfidence, ReachConfidence Strength
}

// Combine weighs the claims of all sources. Their order does not matter.
func Combine(claims []Claim) Conclusion {
	var c Conclusion
	for risk := range c.Risks {
		c.Risks[risk] = level(claims, Risk(risk))
	}
	// Evidence of a loss is evidence of a write, so it cannot go further than that.
	c.Risks[Destroys] = min(c.Risks[Destroys], c.Risks[Writes])

	reads := strongest(claims, func(c *Claim) bool { return c.Effect == Read })
	// Neither reader can vouch alone: the model leans to "read" whenever it knows none of the words.
	doubt := strongest(claims, func(c *Claim) bool { return c.Supports(Writes) }).text()
	c.Reads = c.Risks[Writes] == Unsuspected && reads.text() >= Fair+Fair+doubt
	c.PlainlyReads = c.Reads && plainly(claims, reads, func(c *Claim) bool { return c.Effect > Read })
	c.PlainlyAdds = c.Risks[Writes] == Plain &&
		plainly(claims, strongest(claims, func(c *Claim) bool { return c.Effect == Additive }), func(c *Claim) bool { return c.Effect > Additive })
	c.PlainlyClosed = plainly(claims, strongest(claims, func(c *Claim) bool { return c.Reach == Closed }), func(c *Claim) bool { return c.Reach > Closed })
	c.nameEffect(claims)
	c.nameReach(claims)
	return c
}

// level decides how far the claims go to show one risk.
func level(claims []Claim, risk Risk) Level {
	support := strongest(claims, func(c *Claim) bool { return c.Supports(risk) })
	against := strongest(claims, func(c *Claim) bool { return c.Opposes(risk) })
	sources, total := 0, Strength(0)
	for _, strength := range support {
		sources, total = sources+int(min(strength, 1)), total+strength
	}
	agreed := sources > 1 && total >= Fair+Fair
	// Reading verbs stand in most writers' text too, so only a source with nothing for the risk disputes it.
	disputed := against[Opinion] > 0 && support[Opinion] == 0
	switch {
	case support[Publisher] > 0, support[Observed] > 0:
		return Plain
	case total == 0, total == Weak && support[Rules] == Weak && risk != Destroys:
		// A weak rule rests on one word, which readers use all the time. In a
		// writer, one word of deleting is worth a question.
		return Unsuspected
	case disputed:
		return Suspected
	case support[Rules] == Strong && support[Model] >= Fair:
		return Plain
	case support[Rules] == Strong, agreed:
		return Shown
	}
	return Suspected
}

// strengths holds a strength for each source.
type strengths [sourceCount]Strength

// text adds up the two sources that always read a tool.
func (s strengths) text() Strength { return s[Rules] + s[Model] }

func strongest(claims []Claim, wanted func(*Claim) bool) (s strengths) {
	for i := range claims {
		if c := &claims[i]; wanted(c) {
			s[c.Source] = max(s[c.Source], c.Strength)
		}
	}
	return s
}

// plainly asks for strong support from both readers of the text, and for no sign of worse.
func plainly(claims []Claim, support strengths, worse func(*Claim) bool) bool {
	return support.text() == Strong+Strong && strongest(claims, worse) == strengths{}
}
