package evidence

import "cmp"

// nameEffect picks the effect that reports give for the tool. It gives a harmful
// effect with medium or high confidence only if the evidence is enough to accuse.
func (c *Conclusion) nameEffect(claims []Claim) {
	among := func(wanted func(Effect) bool) Effect {
		return best(claims, func(c *Claim) bool { return wanted(c.Effect) }).Effect
	}
	switch writes, destroys := c.Risks[Writes], c.Risks[Destroys]; {
	case destroys >= Shown:
		c.Effect, c.EffectConfidence = among(Effect.Destroys), confidence(destroys == Plain)
	case writes >= Shown:
		c.Effect = cmp.Or(among(func(e Effect) bool { return e.Writes() && !e.Destroys() }), Modify)
		c.EffectConfidence = confidence(writes == Plain && destroys == Unsuspected)
	case c.Reads:
		c.Effect, c.EffectConfidence = Read, confidence(c.PlainlyReads)
	case c.Closed[Writes]:
		c.Effect, c.EffectConfidence = Read, Weak
	case writes >= Doubted:
		// The model makes weak and fair claims of destruction even when it is
		// unlikely, so only a strong one is used as the tool's effect.
		named := best(claims, func(c *Claim) bool {
			return c.Effect.Writes() && (c.Source != Model || !c.Effect.Destroys() || c.Strength == Strong)
		})
		c.Effect, c.EffectConfidence = cmp.Or(named.Effect, Modify), Weak
	default:
		// A claim by the model alone is too uncertain to give even as a guess.
		c.Effect = best(claims, func(c *Claim) bool { return c.Effect != UnknownEffect && c.Source != Model }).Effect
		c.EffectConfidence = Weak
	}
}

func (c *Conclusion) nameReach(claims []Claim) {
	switch open := c.Risks[ReachesOut]; {
	case open >= Shown:
		c.Reach, c.ReachConfidence = Open, confidence(open == Plain)
	case c.Closed[ReachesOut]:
		c.Reach, c.ReachConfidence = best(claims, func(c *Claim) bool { return c.Closes(ReachesOut) }).Reach, Weak
	case open >= Doubted:
		c.Reach, c.ReachConfidence = Open, Weak
	case c.PlainlyClosed:
		c.Reach, c.ReachConfidence = Closed, Strong
	default:
		bounded := best(claims, func(c *Claim) bool { return c.Opposes(ReachesOut) })
		c.Reach, c.ReachConfidence = bounded.Reach, max(Weak, min(bounded.Strength, Fair))
	}
}

func confidence(plain bool) Strength {
	if plain {
		return Strong
	}
	return Fair
}

// best returns the most credible of the wanted claims, or the zero claim if there is none.
func best(claims []Claim, wanted func(*Claim) bool) (found Claim) {
	for i := range claims {
		if c := &claims[i]; wanted(c) && (found.Strength == 0 || c.Compare(&found) < 0) {
			found = *c
		}
	}
	return found
}

// Compare returns a negative number if c is more credible than other. The publisher's
// decision ranks highest, then an observation, a reading of the code, a rule, an opinion and
// the linear model.
func (c *Claim) Compare(other *Claim) int { return other.rank() - c.rank() }

func (c *Claim) rank() int {
	trust := [...]int{Model: 0, Opinion: 1, Rules: 2, Code: 3, Observed: 4, Publisher: 5}[c.Source]
	if (c.Source == Rules || c.Source == Code || c.Source == Observed) && c.Strength == Weak {
		trust = 0
	}
	return trust<<12 | int(c.Strength)<<8 | int(c.Effect)<<4 | int(c.Reach)
}
