package model

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// steps holds the lowest log-odds at which the model makes a weak, a fair and a strong claim.
// The values were chosen by cross-validation to meet the limits that "make eval" enforces. The
// steps for a rare answer are lower, because its rarity alone keeps its score down.
type steps [3]float64

var (
	writeSteps   = steps{-1, 1.625, 3.5}
	readSteps    = steps{1.01, 1.75, 2.25}
	destroySteps = steps{-2.5, -2, -0.75}
	openSteps    = steps{-1.75, -1.25, 0.25}
	boundSteps   = steps{0, 1, 2}
)

// plainAddition is the lowest score at which the model is sure that a tool only adds, and
// changes nothing that exists.
const plainAddition = 3 * Unit

func (s steps) strength(score int) (strength evidence.Strength) {
	for _, least := range s {
		if float64(score) >= least*Unit {
			strength++
		}
	}
	return strength
}

// Read appends to claims what the model finds about a tool.
func (r *Reader) Read(claims []evidence.Claim, m *Model, t *grammar.Tool) []evidence.Claim {
	s := r.score(m, t)
	// sign is 1 if the claim answers question q with yes, and -1 if it answers no.
	claim := func(c evidence.Claim, q Question, sign int, note string) {
		if c.Strength > 0 {
			c.Source, c.Text, c.Note = evidence.Model, r.heaviest(q, sign), note
			claims = append(claims, c)
		}
	}
	writes, destroys := writeSteps.strength(s[Writes]), destroySteps.strength(s[Destroys])
	harm, change := evidence.Destructive, evidence.Modify
	if s[Executes] > 0 {
		harm = evidence.Execute
	}
	if s[Adds] > 0 {
		change = evidence.Additive
	} else if s[Sends] > 0 {
		change = evidence.Send
	}
	// A claim that a tool destroys is also a claim that it writes, so it is kept from being
	// much stronger than the claim of writing.
	if destroys > writes {
		destroys = min(max(writes, destroys-1), 2*writes)
	}
	claim(evidence.Claim{Effect: harm, Strength: destroys}, Destroys, 1, "weigh most towards deleting or running code")
	if writes > destroys || writes > 0 && s[Destroys] < 0 {
		claim(evidence.Claim{Effect: change, Strength: writes}, Writes, 1, "weigh most towards writing")
	}
	if writes == evidence.Strong && change == evidence.Additive && s[Adds] < plainAddition {
		claim(evidence.Claim{Effect: evidence.Modify, Strength: evidence.Weak}, Adds, -1, "weigh against a plain addition")
	}
	claim(evidence.Claim{Effect: evidence.Read, Strength: readSteps.strength(-s[Writes])}, Writes, -1, "weigh most towards only reading")

	open := openSteps.strength(s[ReachesOut])
	claim(evidence.Claim{Reach: evidence.Open, Strength: open}, ReachesOut, 1, "weigh most towards open reach")
	if open < evidence.Fair {
		claim(evidence.Claim{Reach: evidence.Closed, Strength: boundSteps.strength(s[StaysLocal])}, StaysLocal, 1, "weigh most towards local work")
		claim(evidence.Claim{Reach: evidence.Service, Strength: boundSteps.strength(-s[StaysLocal] - 1)}, StaysLocal, -1, "weigh most towards one service")
	}
	return claims
}

// heaviest lists up to three words or phrases of the tool just scored that counted most
// towards one answer to q. sign is 1 for yes and -1 for no.
func (r *Reader) heaviest(q Question, sign int) string {
	var top [3]string
	for n := range top {
		most := 0
		for i := range r.quotable {
			if f := &r.quotable[i]; sign*int(f.weights[q]) > most && !overlaps(top[:n], f.words) {
				top[n], most = f.words, sign*int(f.weights[q])
			}
		}
		if most == 0 {
			return strings.Join(top[:n], ", ")
		}
	}
	return strings.Join(top[:], ", ")
}

func overlaps(listed []string, words string) bool {
	return slices.ContainsFunc(listed, func(l string) bool { return strings.Contains(l, words) || strings.Contains(words, l) })
}
