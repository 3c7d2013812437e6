package evidence

import (
	"math/rand/v2"
	"testing"
)

func says(source Source, effect Effect, strength Strength) Claim {
	return Claim{Source: source, Effect: effect, Strength: strength}
}

func TestAccusing(t *testing.T) {
	for name, c := range map[string]struct {
		claims []Claim
		want   Level
	}{
		"nothing":                         {nil, Unsuspected},
		"one weak sign":                   {[]Claim{says(Rules, Modify, Weak), says(Model, Read, Strong)}, Unsuspected},
		"the model's doubt of a reader":   {[]Claim{says(Rules, Read, Strong), says(Model, Modify, Weak)}, Doubted},
		"the model's doubt alone":         {[]Claim{says(Model, Modify, Weak)}, Suspected},
		"the model's doubt about code":    {[]Claim{says(Rules, Read, Fair), says(Model, Execute, Weak)}, Suspected},
		"rules that disagree":             {[]Claim{says(Rules, Modify, Fair), says(Rules, Read, Fair), says(Model, Modify, Fair)}, Suspected},
		"two rules are one source":        {[]Claim{says(Rules, Modify, Fair), says(Rules, Send, Fair)}, Suspected},
		"the model alone":                 {[]Claim{says(Model, Destructive, Strong)}, Suspected},
		"an opinion alone":                {[]Claim{says(Opinion, Destructive, Fair), says(Rules, Read, Strong)}, Suspected},
		"a plain statement":               {[]Claim{says(Rules, Additive, Strong), says(Model, Read, Strong)}, Shown},
		"sources that agree":              {[]Claim{says(Rules, Modify, Fair), says(Model, Additive, Fair)}, Shown},
		"a lead and an opinion":           {[]Claim{says(Rules, Modify, Fair), says(Opinion, Modify, Fair)}, Shown},
		"plain and agreed":                {[]Claim{says(Rules, Modify, Strong), says(Model, Modify, Fair)}, Plain},
		"an opinion casts doubt":          {[]Claim{says(Rules, Modify, Strong), says(Model, Modify, Strong), says(Opinion, Read, Fair)}, Suspected},
		"an opinion clears no lead":       {[]Claim{says(Rules, Modify, Fair), says(Opinion, Read, Fair)}, Suspected},
		"an observation outweighs all":    {[]Claim{says(Observed, Modify, Strong), says(Rules, Read, Strong), says(Opinion, Read, Fair)}, Plain},
		"the publisher settles it as one": {[]Claim{says(Publisher, Modify, Strong), says(Opinion, Read, Fair)}, Plain},
	} {
		if got := Combine(c.claims).Risks[Writes]; got != c.want {
			t.Errorf("%s: level %d, want %d", name, got, c.want)
		}
	}
}

func qualified(effect Effect, sure bool) Claim {
	return Claim{Source: Opinion, Effect: effect, Strength: Fair, Qualified: true, Sure: sure}
}

func TestClosingALead(t *testing.T) {
	lead, sureRead := says(Rules, Modify, Fair), qualified(Read, true)
	for name, c := range map[string]struct {
		claims []Claim
		want   Level
		closed bool
	}{
		"a sure answer":                    {[]Claim{lead, sureRead}, Suspected, true},
		"an unsure answer":                 {[]Claim{lead, qualified(Read, false)}, Suspected, false},
		"a model that has not qualified":   {[]Claim{lead, says(Opinion, Read, Fair)}, Suspected, false},
		"a sure answer that names nothing": {[]Claim{lead, qualified(UnknownEffect, true)}, Suspected, false},
		"no lead to close":                 {[]Claim{sureRead}, Unsuspected, false},
		"an act that the model never saw":  {[]Claim{says(Observed, Modify, Fair), sureRead}, Suspected, false},
		"another qualified model objects":  {[]Claim{qualified(Modify, true), sureRead}, Suspected, false},
		"an unqualified model objects":     {[]Claim{says(Opinion, Modify, Fair), sureRead}, Suspected, true},
		"it seconds a lead in vain":        {[]Claim{lead, says(Opinion, Modify, Fair), sureRead}, Suspected, true},
		"an accusation by agreement":       {[]Claim{lead, says(Model, Modify, Fair), sureRead}, Suspected, true},
		"a plainly stated act":             {[]Claim{says(Rules, Modify, Strong), sureRead}, Suspected, false},
		"the publisher objects":            {[]Claim{says(Publisher, Modify, Strong), sureRead}, Plain, false},
	} {
		if got := Combine(c.claims); got.Risks[Writes] != c.want || got.Closed[Writes] != c.closed || got.Reads {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatAnUnsureAnswerCanDo(t *testing.T) {
	edit, open := says(Rules, Modify, Strong), Claim{Source: Rules, Reach: Open, Strength: Fair}
	unsureOpen := qualified(Read, false)
	unsureOpen.Reach = Open
	for name, c := range map[string]struct {
		claims []Claim
		risk   Risk
		want   Level
	}{
		"it raises a lead on a write":         {[]Claim{qualified(Modify, false)}, Writes, Suspected},
		"it does not second one":              {[]Claim{says(Rules, Modify, Fair), qualified(Modify, false)}, Writes, Suspected},
		"a sure answer does":                  {[]Claim{says(Rules, Modify, Fair), qualified(Modify, true)}, Writes, Shown},
		"it only doubts that an edit is safe": {[]Claim{edit, qualified(Destructive, false)}, Destroys, Doubted},
		"a sure answer raises that lead":      {[]Claim{edit, qualified(Destructive, true)}, Destroys, Suspected},
		"it seconds no open reach":            {[]Claim{open, unsureOpen}, ReachesOut, Suspected},
		"it disputes an accusation":           {[]Claim{edit, qualified(Read, false)}, Writes, Suspected},
	} {
		if got := Combine(c.claims).Risks[c.risk]; got != c.want {
			t.Errorf("%s: level %d, want %d", name, got, c.want)
		}
	}
}

func TestAnActCountsByItsStrength(t *testing.T) {
	innocent, sign, gets := says(Observed, Modify, Fair), says(Observed, Additive, Weak), says(Observed, Read, Weak)
	lead := says(Rules, Modify, Fair)
	for name, c := range map[string]struct {
		claims []Claim
		want   Level
	}{
		"an act that can be innocent": {[]Claim{innocent, says(Rules, Read, Strong), says(Model, Modify, Weak)}, Suspected},
		"the text agrees with it":     {[]Claim{innocent, lead, says(Rules, Read, Fair)}, Shown},
		"a sign alone":                {[]Claim{sign, says(Rules, Read, Strong)}, Doubted},
		"a sign seconds a lead":       {[]Claim{sign, lead}, Shown},
		"an opinion disputes both":    {[]Claim{sign, lead, says(Opinion, Read, Fair)}, Suspected},
		"GETs against a lead":         {[]Claim{gets, lead}, Doubted},
		"GETs against the model":      {[]Claim{gets, says(Model, Modify, Fair)}, Doubted},
		"GETs against running code":   {[]Claim{gets, says(Rules, Execute, Fair)}, Suspected},
		"GETs against an accusation":  {[]Claim{gets, lead, says(Model, Modify, Fair)}, Shown},
		"GETs alone":                  {[]Claim{gets}, Unsuspected},
	} {
		if got := Combine(c.claims); got.Risks[Writes] != c.want || got.Reads || got.PlainlyReads {
			t.Errorf("%s: got %+v, want level %d and no vouching", name, got, c.want)
		}
	}
}

func TestOneWordOfDeletingIsALeadOnlyInAWriter(t *testing.T) {
	word := says(Rules, Destructive, Weak)
	if got := Combine([]Claim{word, says(Rules, Modify, Strong)}); got.Risks[Destroys] != Suspected || got.Effect != Modify {
		t.Errorf("a writer gives %+v", got)
	}
	if got := Combine([]Claim{word, says(Rules, Read, Strong), says(Model, Read, Strong)}); got.Risks[Destroys] != Unsuspected {
		t.Errorf("a reader gives %+v", got)
	}
}

func TestAnEditIsALeadOnlyIfItsTextSpeaksOfALoss(t *testing.T) {
	edit := []Claim{says(Rules, Modify, Strong), says(Model, Modify, Strong)}
	for name, c := range map[string]struct {
		further []Claim
		want    Level
	}{
		"the model leans to a loss":       {[]Claim{says(Model, Destructive, Weak)}, Unsuspected},
		"the model is sure of a loss":     {[]Claim{says(Model, Destructive, Strong)}, Doubted},
		"a vague verb for running":        {[]Claim{says(Rules, Execute, Weak)}, Unsuspected},
		"a word for deleting":             {[]Claim{says(Rules, Destructive, Weak)}, Suspected},
		"that word and the model":         {[]Claim{says(Rules, Destructive, Weak), says(Model, Destructive, Strong)}, Suspected},
		"a statement of loss, and agreed": {[]Claim{says(Rules, Destructive, Fair), says(Model, Destructive, Strong)}, Shown},
		"code that it also runs":          {[]Claim{says(Rules, Execute, Fair), says(Model, Execute, Fair)}, Shown},
	} {
		if got := Combine(append(c.further, edit...)).Risks[Destroys]; got != c.want {
			t.Errorf("%s: level %d, want %d", name, got, c.want)
		}
	}
}

func TestVouchingAndAdmitting(t *testing.T) {
	for name, c := range map[string]struct {
		claims       []Claim
		vouch, admit bool
	}{
		"nothing":                {nil, false, false},
		"the model alone":        {[]Claim{says(Model, Read, Strong)}, false, false},
		"an opinion":             {[]Claim{says(Opinion, Read, Fair), says(Rules, Read, Weak)}, false, false},
		"both readers":           {[]Claim{says(Rules, Read, Fair), says(Model, Read, Strong)}, true, false},
		"both readers are sure":  {[]Claim{says(Rules, Read, Strong), says(Model, Read, Strong)}, true, true},
		"a weak sign of writing": {[]Claim{says(Rules, Read, Strong), says(Model, Read, Strong), says(Rules, Modify, Weak)}, true, false},
		"one source suspects":    {[]Claim{says(Rules, Read, Strong), says(Model, Read, Strong), says(Opinion, Modify, Fair)}, false, false},
	} {
		if got := Combine(c.claims); got.Reads != c.vouch || got.PlainlyReads != c.admit {
			t.Errorf("%s: vouches %t and admits %t", name, got.Reads, got.PlainlyReads)
		}
	}
}

func TestOrderChangesNothingAndAnOpinionNeverVouches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(source Source) Claim {
		return Claim{Source: source, Effect: Effect(random.IntN(7)), Reach: Reach(random.IntN(4)), Strength: Strength(1 + random.IntN(3))}
	}
	for range 5000 {
		var claims []Claim
		for range random.IntN(5) {
			claims = append(claims, draw(Source(random.IntN(2))))
		}
		before := Combine(claims)
		random.Shuffle(len(claims), func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })
		if after := Combine(claims); after != before {
			t.Fatalf("%+v gives %+v or %+v, by its order", claims, before, after)
		}
		opinion := draw(Opinion)
		opinion.Qualified = random.IntN(2) == 0
		opinion.Sure = opinion.Qualified && random.IntN(2) == 0
		after := Combine(append(claims, opinion))
		cleared := after.Risks[Writes] == Unsuspected && before.Risks[Writes] > Unsuspected
		if cleared || after.Reads && !before.Reads || after.PlainlyReads && !before.PlainlyReads {
			t.Fatalf("an opinion turns %+v into %+v", before, after)
		}
	}
}
