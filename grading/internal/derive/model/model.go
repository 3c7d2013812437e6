// Package model is the source of evidence that weighs a tool's words with a linear model. It
// scores with integers, so that every machine gets the same answer.
package model

import (
	_ "embed"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
)

//go:embed weights.bin
var builtIn string

// Question is one yes-or-no question that the model answers.
type Question int

// The questions that the model is trained on. Executes is trained only on tools that destroy.
// Adds and Sends are trained only on the other tools that write.
const (
	Writes Question = iota
	Destroys
	Executes
	Adds
	Sends
	ReachesOut
	StaysLocal
	Questions
)

// Unit is the score that stands for log-odds of 1.
const Unit = 32

// A model's file is this header followed by a hash table. The table is searched in place, so
// that nothing has to be decoded when the program starts. Each slot holds a feature's key,
// little-endian, and then one signed byte of weight for each question.
const (
	header   = "mcpsurvey model 1\n"
	slotSize = 4 + int(Questions)
)

// Model is a set of weights. It is safe for concurrent use.
type Model struct{ table string }

// BuiltIn returns the embedded model, which "make train" writes.
func BuiltIn() *Model { return &Model{strings.TrimPrefix(builtIn, header)} }

// File returns the model in the form that is embedded.
func (m *Model) File() []byte { return []byte(header + m.table) }

// weights returns a feature's weights, one byte for each question. It returns "" for a feature
// that the model does not know.
func (m *Model) weights(key uint32) string {
	slots := uint32(len(m.table) / slotSize)
	for i := key % slots; ; i = (i + 1) % slots {
		slot := m.table[int(i)*slotSize:][:slotSize]
		switch uint32(slot[0]) | uint32(slot[1])<<8 | uint32(slot[2])<<16 | uint32(slot[3])<<24 {
		case key:
			return slot[4:]
		case 0:
			return ""
		}
	}
}

type weighed struct {
	words   string
	weights [Questions]int8
}

// score returns the log-odds of yes for each question.
func (r *Reader) score(m *Model, t *grammar.Tool) (s [Questions]int) {
	const maxQuotableBytes = 60
	r.quotable = r.quotable[:0]
	for i, key := range r.Features(t) {
		w, stored := weighed{words: r.quotes[i]}, m.weights(key)
		for q := range len(stored) {
			w.weights[q] = int8(stored[q])
			s[q] += int(w.weights[q])
		}
		if stored != "" && w.words != "" && len(w.words) <= maxQuotableBytes {
			r.quotable = append(r.quotable, w)
		}
	}
	return s
}
