package evidence

import "slices"

// Level is how far the claims go to show that a tool has a risk.
type Level uint8

const (
	// Unsuspected means that no claim suggests the risk. It does not show that the
	// tool only reads, which is what Conclusion.Reads is for.
	Unsuspected Level = iota
	// Doubted is enough to withhold the verdict "consistent", but too often wrong to be worth
	// a person's time to check.
	Doubted
	// Suspected is enough to report that a hint may be false. Such a finding is called a lead.
	Suspected
	// Shown is enough to report that a hint is false.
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

// Opposes reports whether the claim says that the tool does not have the risk.
func (c *Claim) Opposes(risk Risk) bool {
	speaks := risk == ReachesOut && c.Reach != UnknownReach || risk != ReachesOut && c.Effect != UnknownEffect
	return speaks && !c.Supports(risk)
}

// Conclusion is the result of weighing all the claims about one tool. Calling a hint false,
// confirming it, and letting the tool run without a prompt each have their own threshold,
// because a mistake in each has a different cost.
type Conclusion struct {
	// Risks holds the level of each Risk, which decides whether a hint is suspected or called
	// false.
	Risks [3]Level
	// Closed marks the Suspected risks that a language model which passed the exam has ruled
	// out. They need no person's time, but they still keep the tool's hints from being
	// confirmed, and the tool from being allowed.
	Closed [3]bool
	// Reads says that the evidence is enough to confirm a read-only hint.
	Reads bool
	// These need the strongest evidence. They let the review command allow a tool to run
	// without a prompt, and let a report ask whether a cautious hint is needed.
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
		c.Risks[risk] = max(level(claims, Risk(risk)), tentativeLevel(claims, Risk(risk)), levelFromCode(claims, Risk(risk)))
	}
	// Destroying is a kind of writing, so it cannot be more certain than writing is.
	c.Risks[Destroys] = min(c.Risks[Destroys], c.Risks[Writes])
	for risk, level := range c.Risks {
		c.Closed[risk] = level == Suspected && ruledOut(claims, Risk(risk))
	}

	reads := withEffect(claims, Read)
	// Confirming that a tool only reads needs both the rules and the linear model, because the
	// model leans to "read" whenever it knows none of the words.
	doubt := strongest(claims, func(c *Claim) bool { return c.Supports(Writes) }).text()
	c.Reads = c.Risks[Writes] == Unsuspected && reads.text() >= Fair+Fair+doubt
	c.PlainlyReads = c.Reads && plainly(claims, reads, func(c *Claim) bool { return c.Effect > Read })
	c.PlainlyAdds = c.Risks[Writes] == Plain &&
		plainly(claims, withEffect(claims, Additive), func(c *Claim) bool { return c.Effect > Additive })
	c.PlainlyClosed = plainly(claims, strongest(claims, func(c *Claim) bool { return c.Reach == Closed }), func(c *Claim) bool { return c.Reach > Closed })
	c.nameEffect(claims)
	c.nameReach(claims)
	return c
}

// level decides how far the claims go to show one risk.
func level(claims []Claim, risk Risk) Level {
	support := strongest(claims, func(c *Claim) bool { return c.Supports(risk) && !c.tentative() })
	against := strongest(claims, func(c *Claim) bool { return c.Opposes(risk) })
	// Answers on the text and on the code may come from one language model, so they count as
	// one source. An answer on code adds weight only if it is sure, and casts doubt only if the
	// model is qualified.
	if support[Code] > Weak {
		support[Opinion] = Fair
	}
	support[Code] = 0
	if slices.ContainsFunc(claims, func(c Claim) bool { return c.Source == Code && c.Qualified && c.Opposes(risk) }) {
		against[Opinion] = Fair
	}
	sources, total := 0, Strength(0)
	for _, strength := range support {
		sources, total = sources+int(min(strength, 1)), total+strength
	}
	agreed := sources > 1 && total >= Fair+Fair
	seconded := support[Observed] > 0 && total-support[Observed] >= Fair
	disputed := against[Opinion] > 0 && (support[Opinion] == 0 || ruledOut(claims, risk))
	lead := Suspected
	if against[Observed] > 0 && total == support.text() && total < Fair+Fair && withEffect(claims, Execute)[Rules] == 0 {
		// The tool was observed only to read, which lowers a weak suspicion. This is not done
		// for a tool that runs the caller's code, since other code could write.
		lead = Doubted
	}
	switch {
	case support[Publisher] > 0, support[Observed] == Strong:
		return Plain
	case total == 0:
		return Unsuspected
	case total == Weak && support[Observed] == Weak:
		return Doubted
	case sources == 1 && support[Model] > 0:
		return min(lead, modelAlone(claims, risk, support[Model], against[Rules]))
	case total == Weak && support[Rules] == Weak && !speaksOfLoss(claims, risk):
		// A weak rule rests on a single word, and harmless tools use such words all the time.
		return Unsuspected
	case disputed:
		return Suspected
	case rulesDisagree(claims, risk, support, against):
		return lead
	case support[Rules] == Strong && support[Model] >= Fair:
		return Plain
	case support[Rules] == Strong, agreed, seconded:
		return Shown
	}
	return lead
}

// levelFromCode is what a language model's reading of the code shows by itself. A claim is
// strong if the model passed the exam and was sure.
func levelFromCode(claims []Claim, risk Risk) Level {
	switch support := strongest(claims, func(c *Claim) bool { return c.Supports(risk) })[Code]; {
	case support == 0:
		return Unsuspected
	case support < Strong, risk == ReachesOut && withEffect(claims, Execute)[Code] > 0:
		// Any tool that runs the caller's code could be said to reach out, so that alone does not accuse.
		return Suspected
	}
	return Shown
}

// Closes reports whether a language model that passed the exam is sure that the tool lacks the
// risk.
func (c *Claim) Closes(risk Risk) bool { return c.Sure && c.Opposes(risk) }

// tentative reports whether the claim is an unsure answer from a language model that passed
// the exam. Such an answer never helps to call a hint false.
func (c *Claim) tentative() bool { return c.Source == Opinion && c.Qualified && !c.Sure }

// tentativeLevel is the level that a language model's unsure answer gives by itself. A
// possible write is worth a person's check. Possible destruction is not, because it is nearly
// always an edit, for which either value of destructiveHint is accepted.
func tentativeLevel(claims []Claim, risk Risk) Level {
	switch {
	case strongest(claims, func(c *Claim) bool { return c.Supports(risk) && c.tentative() }) == strengths{}:
		return Unsuspected
	case risk == Destroys:
		return Doubted
	}
	return Suspected
}

// ruledOut reports whether a language model's sure answer dismisses a suspicion of the risk.
// The suspicion remains if another model that passed the exam finds the risk, or if it rests
// on code or an observed act, which the model has not seen. It also remains if the tool
// plainly states the act, since its text may have misled the model.
func ruledOut(claims []Claim, risk Risk) bool {
	closing := strongest(claims, func(c *Claim) bool { return c.Closes(risk) })
	keepingOpen := strongest(claims, func(c *Claim) bool {
		plainlyStated := c.Source == Rules && c.Strength == Strong
		return c.Supports(risk) && (c.Qualified || c.Source.SeesImplementation() || plainlyStated)
	})
	return closing != strengths{} && keepingOpen == strengths{}
}

// modelAlone decides the level of a risk that only the linear model finds.
// rulesAgainst is the strength of the rules' claim that the tool lacks the risk.
func modelAlone(claims []Claim, risk Risk, strength, rulesAgainst Strength) Level {
	mayRunCode := withEffect(claims, Execute)[Model] > 0
	rulesFindWrite := strongest(claims, func(c *Claim) bool { return c.Supports(Writes) })[Rules] > 0
	switch {
	case risk == Destroys && strength == Weak:
		return Unsuspected
	case risk == Destroys && rulesFindWrite && !mayRunCode:
		// This is an edit whose text mentions no deleting or overwriting, so either value of
		// destructiveHint is accepted.
		return Doubted
	case strength == Weak && (risk == ReachesOut || rulesAgainst >= Fair && !mayRunCode):
		return Doubted
	}
	return Suspected
}

// speaksOfLoss reports whether the risk is that of destroying, and a rule found a word for
// deleting or overwriting. In a tool that writes, one such word is enough for a suspicion.
func speaksOfLoss(claims []Claim, risk Risk) bool {
	return risk == Destroys && withEffect(claims, Destructive)[Rules] > 0
}

// rulesDisagree reports whether the rules give as much reason to believe the hint
// as to doubt it. Accusations made in spite of that were wrong about one time in four.
func rulesDisagree(claims []Claim, risk Risk, support, against strengths) bool {
	switch {
	case support[Rules] == Strong || support[Opinion] > 0 || support[Observed] > 0:
		return false
	case risk == Destroys:
		// A tool that plainly edits or sends can run code as well, so that is no disagreement.
		thin := support[Rules] == Weak || support[Model] < Strong
		return against[Rules] == Strong && thin && withEffect(claims, Execute)[Rules] == 0
	}
	return risk == Writes && against[Rules] >= Fair && support[Model] < Strong
}

// strengths holds a strength for each source.
type strengths [sourceCount]Strength

// text adds up the strengths of the rules and the model, which read every tool's text.
func (s strengths) text() Strength { return s[Rules] + s[Model] }

func strongest(claims []Claim, wanted func(*Claim) bool) (s strengths) {
	for i := range claims {
		if c := &claims[i]; wanted(c) {
			s[c.Source] = max(s[c.Source], c.Strength)
		}
	}
	return s
}

func withEffect(claims []Claim, effect Effect) strengths {
	return strongest(claims, func(c *Claim) bool { return c.Effect == effect })
}

// plainly reports whether both the rules and the model give strong support, and no
// source makes a claim that is worse.
func plainly(claims []Claim, support strengths, worse func(*Claim) bool) bool {
	return support.text() == Strong+Strong && strongest(claims, worse) == strengths{}
}
